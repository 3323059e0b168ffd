"""Gold spans as the model can learn them.

A reference Doc has a span group for each labelled kind. The targets' optional `attrs` say more:

- `opinions`: for each span, the character offsets of its opinion, [] for none, or None if unknown;
- `probabilities`: for each span, a teacher's [target, positive, negative, neutral];
- `mentions`: character offsets of spans that are known to carry no opinion;
- `source`: the name of the labelled set.

The opinions' `attrs` may have `targets`, shaped like `opinions` above, and `probabilities`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, SpanGroup
from spacy.training import Example

from ..errors import TbsaError
from .findings import POLARITIES, get_span_keys
from .words import Words

NO_LINK, UNKNOWN_LINK = -1, -2
LINK_ATTRIBUTES = {"targets": "opinions", "opinions": "targets", "requests": ""}
# The columns of a span table: character offsets, then P(span) and the polarities' probabilities.
SPAN, LINK, PROBABILITIES = slice(0, 2), slice(2, 4), slice(4, 8)
COLUMN_COUNT = 8
ONE_HOT = {label: (1.0, *(float(label == p) for p in POLARITIES)) for label in POLARITIES}
MENTION = (0.0, *ONE_HOT["neutral"][1:])

type SpanTables = dict[str, np.ndarray]
"""One text's table for each labelled kind. Float32 holds offsets exactly up to 16 million."""


class GoldSpans(NamedTuple):
    """The spans of one kind in word indices, sorted by `first`. `last` is inclusive."""

    first: np.ndarray
    last: np.ndarray
    link: np.ndarray  # (N, 2): first and last word, NO_LINK or UNKNOWN_LINK
    probabilities: np.ndarray  # (N, 4)
    is_labelled: np.ndarray  # for each text


def create_span_table(rows: Iterable[Sequence[float]]) -> np.ndarray:
    """Return `rows` as a span table."""
    return np.array([*rows], dtype=np.float32).reshape(-1, COLUMN_COUNT)


def read_span_tables(reference: Doc, spans_key: str) -> SpanTables:
    """Return the gold spans of `reference`. A kind without its span group is unlabelled."""
    return {
        kind: _read_group(reference.spans[key], kind)
        for kind, key in get_span_keys(spans_key).items()
        if key in reference.spans
    }


def align_gold(
    tables: Sequence[SpanTables], words: Words, max_lengths: Mapping[str, int]
) -> dict[str, GoldSpans]:
    """Return the spans of each text's `tables` on the `words` that cover them.

    `max_lengths` names the kinds. Opinions and requests are cut to it, since overlap is what
    counts for them.
    """
    gold = {}
    for kind, max_length in max_lengths.items():
        table, offsets = _concatenate_tables(tables, kind, words)
        first, last = words.find_covering_words(offsets[:, SPAN]).T
        link = words.find_covering_words(offsets[:, LINK])
        link = np.where(table[:, LINK] < 0, table[:, LINK].astype(np.int64), link)
        if kind != "targets":
            last = np.minimum(last, first + max_length - 1)
        kept = np.flatnonzero(first <= last)
        kept = kept[first[kept].argsort(kind="stable")]
        is_labelled = np.array([kind in text_tables for text_tables in tables])
        gold[kind] = GoldSpans(
            first[kept], last[kept], link[kept], table[kept, PROBABILITIES], is_labelled
        )
    return gold


def count_unlearnable_targets(
    tables: Sequence[SpanTables], words: Words, max_length: int
) -> Counter[str]:
    """Count the gold targets that a model cannot predict exactly, by reason."""
    table, offsets = _concatenate_tables(tables, "targets", words)
    offsets = offsets[table[:, PROBABILITIES][:, 0] > 0, SPAN]
    first, last = words.find_covering_words(offsets).T
    start, end = np.append(words.start, -1)[first], np.append(words.end, -1)[last]
    is_misaligned = (first > last) | (start < offsets[:, 0]) | (end > offsets[:, 1])
    is_long = ~is_misaligned & (last - first >= max_length)
    reasons = {
        "off token boundaries": int(is_misaligned.sum()),
        f"longer than max_span_length ({max_length} tokens)": int(is_long.sum()),
    }
    return +Counter(reasons)


def require_span_key(examples: Sequence[Example], spans_key: str) -> None:
    """Raise an error that names the keys found, unless an example has a group of `spans_key`."""
    keys = get_span_keys(spans_key).values()
    if any(key in example.reference.spans for example in examples for key in keys):
        return
    found = sorted({f"doc.spans[{name!r}]" for eg in examples for name in eg.reference.spans})
    if any(example.reference.ents for example in examples):
        found.append("doc.ents")
    raise TbsaError(
        f"The training data has no doc.spans[{spans_key!r}]. "
        f"It has {', '.join(found) or 'no spans'}. "
        "Put the gold targets under that key, or change the `spans_key` setting."
    )


def _concatenate_tables(
    tables: Sequence[SpanTables], kind: str, words: Words
) -> tuple[np.ndarray, np.ndarray]:
    """All texts' rows, and their span and link offsets in the joined text."""
    empty = create_span_table([])
    parts = [text_tables.get(kind, empty) for text_tables in tables]
    table = np.concatenate(parts)
    shifts = words.text_offsets[:-1].repeat([*map(len, parts)])
    return table, table[:, : LINK.stop].astype(np.int64) + shifts[:, None]


def _read_group(group: SpanGroup, kind: str) -> np.ndarray:
    links = group.attrs.get(LINK_ATTRIBUTES[kind]) or [None] * len(group)
    soft_labels = group.attrs.get("probabilities") or [None] * len(group)
    rows = []
    for span, link, probabilities in zip(group, links, soft_labels, strict=True):
        if kind != "requests" and span.label_ not in POLARITIES:
            raise TbsaError(
                f"The gold span {span.text!r} is labelled {span.label_!r}, "
                f"not one of {', '.join(POLARITIES)}."
            )
        offsets = (UNKNOWN_LINK,) * 2 if link is None else link or (NO_LINK,) * 2
        probabilities = probabilities or ONE_HOT.get(span.label_, ONE_HOT["neutral"])
        rows.append((span.start_char, span.end_char, *offsets, *probabilities))
    rows += [(*mention, NO_LINK, NO_LINK, *MENTION) for mention in group.attrs.get("mentions", ())]
    return create_span_table(rows)
