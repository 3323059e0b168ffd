"""The sentence splitter. It needs no tokenizer and no parser."""

import re
from itertools import pairwise

from .findings import Offsets

_SENTENCE_END = re.compile(
    r"""
    [.!?…।] (?<!\b[DM]r\.) (?<!\bMrs\.) (?<!\b(?:vs|Ms|St)\.) (?<!\.\w\.)
        ["'”’)]*+ (?=\s++[^.!?])
    | (?<=[a-z]) [.!?]++ (?=[A-Z][a-z ])  # no space after the punctuation
    | [。！？]++
    | [\r\n]
    """,
    re.VERBOSE,
)


def find_sentences(text: str) -> list[Offsets]:
    """Return the offsets of each sentence of `text`, without the whitespace around it."""
    bounds = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    sentences = []
    for start, end in pairwise(bounds):
        if stripped := text[start:end].lstrip():
            start = end - len(stripped)
            sentences.append((start, start + len(stripped.rstrip())))
    return sentences


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`."""
    return [text[start:end] for start, end in find_sentences(text)]
