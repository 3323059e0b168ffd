"""The formats that the public data sets come in."""

import ast
import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from .labels import Label, merge_opinions, parse_polarity
from .records import Offsets, Opinion, Record, Target

ATTACHED_TO_PREVIOUS = tuple(".,!?;:)'%")


def parse_tagged(line: str) -> Record:
    """Parse `raw####token=T-POS token=O ...` on its tokens. Equal adjacent tags are one span."""
    pairs = [token.rpartition("=") for token in line.rpartition("####")[2].split()]
    words = [word or "=" for word, _, _ in pairs]
    text, offsets = _join_words(words, attached_prefixes=())
    targets = []
    for tag, run in groupby(range(len(pairs)), key=lambda index: pairs[index][2]):
        if tag != "O":
            span = _get_span(offsets, list(run))
            targets.append(Target(*span, parse_polarity(tag.removeprefix("T-"))))
    return Record(text, tuple(targets), words=tuple(words))


def parse_triplets(line: str) -> Record:
    """Parse `tokens####[(target indices, opinion indices, 'POS'), ...]`; index -1 is implicit.

    The record has a target per triplet and an opinion per opinion span.
    """
    tokens, triplets, *_ = line.split("####")
    text, offsets = _join_words(tokens.split(), attached_prefixes=ATTACHED_TO_PREVIOUS)
    targets, opinions = [], []
    for target_indices, opinion_indices, tag in ast.literal_eval(triplets):
        polarity = parse_polarity(tag)
        target = _get_span(offsets, target_indices) if target_indices[0] >= 0 else None
        opinion = _get_span(offsets, opinion_indices) if opinion_indices[0] >= 0 else None
        if target:
            targets.append(Target(*target, polarity, opinion))
        if opinion:
            opinions.append(Opinion(*opinion, polarity, target))
    return Record(text, tuple(targets), opinions=merge_opinions(opinions))


def read_semeval(path: Path) -> Iterator[Record]:
    """Read the SemEval 2014 to 2016 XML at `path`. A span may repeat, or be labelled `conflict`."""
    for text, labels in map(parse_semeval, read_semeval_sentences(path)):
        yield Record(text, tuple(Target(t.start, t.end, t.polarity) for t in labels))


def read_semeval_sentences(path: Path) -> Iterator[Element]:
    """Return the `sentence` elements of the XML file at `path`."""
    return ElementTree.parse(path).iter("sentence")


def parse_semeval(sentence: Element) -> tuple[str, list[Label]]:
    """Return the text of a `sentence` element, and the labels of its explicit targets."""
    labels = [
        Label(term.get("polarity"), int(term.attrib["from"]), int(term.attrib["to"]), words)
        for term in [*sentence.iter("aspectTerm"), *sentence.iter("Opinion")]
        if (words := term.get("term", term.get("target", "NULL"))) != "NULL"
    ]
    return sentence.findtext("text") or "", labels


def read_tsa_md(path: Path) -> Iterator[Record]:
    """Read the TSA-MD JSON file at `path`."""
    return map(parse_tsa_md, json.loads(path.read_bytes()))


def parse_tsa_md(item: dict[str, Any]) -> Record:
    """Parse one `item` of a TSA-MD file."""
    targets = [
        Target(target["location"]["begin"], target["location"]["end"], target["sentiment"])
        for target in item["targets"]
        if target["sentiment"] in ("positive", "negative", "neutral")
    ]
    return Record(item["text"], tuple(targets))


def detokenize(tokens: str) -> str:
    """Remove the spaces before punctuation in space-separated `tokens`."""
    return _join_words(tokens.split(), attached_prefixes=ATTACHED_TO_PREVIOUS)[0]


def _join_words(
    words: Sequence[str], *, attached_prefixes: tuple[str, ...]
) -> tuple[str, list[Offsets]]:
    text, offsets = "", []
    for word in words:
        if text and not word.startswith(attached_prefixes):
            text += " "
        offsets.append((len(text), len(text) + len(word)))
        text += word
    return text, offsets


def _get_span(offsets: Sequence[Offsets], indices: Sequence[int]) -> Offsets:
    return offsets[indices[0]][0], offsets[indices[-1]][1]
