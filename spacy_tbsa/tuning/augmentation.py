"""Augmenting training texts."""

import random
from collections.abc import Sequence

from ..corpus.editing import remap_record
from ..corpus.labels import merge_targets
from ..corpus.records import Offsets, Record


def swap_targets(record: Record, replacements: Sequence[str], generator: random.Random) -> Record:
    """Return `record` with each target replaced by one of `replacements`, chosen by `generator`."""
    for target in reversed(merge_targets(record)):
        record = _replace_span(record, (target.start, target.end), generator.choice(replacements))
    return record


def _replace_span(record: Record, span: Offsets, words: str) -> Record:
    start, end = span
    spans = [(target.start, target.end) for target in record.targets]
    spans += [(opinion.start, opinion.end) for opinion in record.opinions or ()]
    spans += [*(record.requests or ()), *record.mentions]
    if any(start < offset < end for other in spans for offset in other):
        return record
    shift = len(words) - (end - start)
    return remap_record(
        record,
        record.text[:start] + words + record.text[end:],
        lambda other: (other[0] + shift * (other[0] >= end), other[1] + shift * (other[1] >= end)),
    )
