"""Splitting the tokens that hold only part of a finding, without disturbing the rest of a Doc."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Span, SpanGroup

# spaCy strips affixes one at a time and searches the rest anew, which is quadratic in a run.
_SYMBOL_RUN = r"(?=.*?[^\w\s]{100})"


def split_tokens_at(doc: Doc, offsets: Collection[int]) -> None:
    """Split the tokens of `doc` that have one of the character `offsets` inside them.

    The first part of a token keeps its head and dependents, and the others depend on it. Entities,
    span groups, sentences and the vectors that later components listen to cover the same text.
    """
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).T
    sorted_offsets = np.array(sorted(offsets), dtype=np.int64)
    indices = starts.searchsorted(sorted_offsets, side="right") - 1
    cuts: dict[int, list[int]] = {}
    for index, cut in zip(indices.tolist(), (sorted_offsets - starts[indices]).tolist()):  # noqa: B905
        if 0 < cut < lengths[index]:
            cuts.setdefault(index, []).append(cut)
    if not cuts:
        return
    groups = {key: (group, [*group]) for key, group in doc.spans.items()}
    is_parsed, has_sentences = doc.has_annotation("DEP"), doc.has_annotation("SENT_START")
    # spaCy would copy the tensor for each split, and give the parts zeros.
    tensor, doc.tensor = doc.tensor, np.zeros((0,), dtype=np.float32)
    with doc.retokenize() as retokenizer:
        for index, token_cuts in cuts.items():
            token, extra_count = doc[index], len(token_cuts)
            parts = [token.text[a:b] for a, b in pairwise([0, *token_cuts, len(token)])]
            first_head = (token, 0) if token.head == token else token.head
            heads: list[Any] = [(token, part_index) for part_index in range(len(parts))]
            attrs: dict[Any, Any] = {}
            if is_parsed:
                heads = [first_head, *[(token, 0)] * extra_count]
                attrs["DEP"] = [token.dep_, *["dep"] * extra_count]
            retokenizer.split(token, parts, heads, attrs)
    origins = starts.searchsorted(doc.to_array(IDX).astype(np.int64), side="right") - 1
    if not is_parsed:
        for index in (np.flatnonzero(origins[1:] == origins[:-1]) + 1).tolist():
            doc[index].is_sent_start = False if has_sentences else None
    doc.tensor = tensor[origins] if tensor.size else tensor
    if transformer_data := getattr(doc._, "trf_data", None):
        transformer_data.align = transformer_data.align[origins]
    for key, (group, spans) in groups.items():
        bounds = origins.searchsorted([(span.start, span.end) for span in spans]).tolist()
        moved = [
            Span(doc, start, end, span.label, kb_id=span.kb_id, span_id=span.id)
            for span, (start, end) in zip(spans, bounds, strict=True)
        ]
        doc.spans[key] = SpanGroup(doc, name=group.name, attrs=group.attrs, spans=moved)


def keep_symbol_runs_whole(nlp: Language) -> None:
    """Make the tokenizer of `nlp` keep a word with 100 symbols in a row as one token."""
    tokenizer = nlp.tokenizer
    if isinstance(tokenizer, Tokenizer) and tokenizer.token_match is None:
        tokenizer.token_match = re.compile(_SYMBOL_RUN).match
