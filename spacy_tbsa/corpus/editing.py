"""Slicing and joining records without losing their offsets."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

from ..model.sentences import find_sentences
from .records import Offsets, Opinion, Record, Target


def compute_fingerprint(text: str) -> str:
    """Return `text` without case, spaces or punctuation, to find the same sentence elsewhere."""
    return re.sub(r"[\W_]", "", text.lower())


def split_record(record: Record) -> list[Record]:
    """Return a record for each sentence of `record`."""
    return [slice_record(record, start, end) for start, end in find_sentences(record.text)]


def slice_record(record: Record, start: int, end: int) -> Record:
    """Return `record.text[start:end]` with the labels that lie wholly inside it."""

    def map_offsets(span: Offsets) -> Offsets | None:
        return (span[0] - start, span[1] - start) if start <= span[0] and span[1] <= end else None

    return remap_record(record, record.text[start:end], map_offsets)


def join_records(records: Iterable[Record], separator: str = " ") -> Record:
    """Concatenate `records`. Opinions and requests stay labelled if they are in every one."""
    parts, shift = [], 0
    for record in records:
        parts.append(_shift_record(record, shift))
        shift += len(record.text) + len(separator)

    def concatenate[Item](labels: list[tuple[Item, ...] | None]) -> tuple[Item, ...] | None:
        return None if None in labels else tuple(chain.from_iterable(filter(None, labels)))

    return Record(
        separator.join(part.text for part in parts),
        tuple(target for part in parts for target in part.targets),
        tuple(mention for part in parts for mention in part.mentions),
        opinions=concatenate([part.opinions for part in parts]),
        requests=concatenate([part.requests for part in parts]),
    )


def remap_record(
    record: Record, text: str, map_offsets: Callable[[Offsets], Offsets | None]
) -> Record:
    """Move the labels of `record` onto `text`, less those that `map_offsets` maps to None."""
    targets = tuple(
        Target(*span, target.polarity, target.opinion and map_offsets(target.opinion))
        for target in record.targets
        if (span := map_offsets((target.start, target.end)))
    )
    opinions = record.opinions and tuple(
        Opinion(*span, opinion.polarity, opinion.target and map_offsets(opinion.target))
        for opinion in record.opinions
        if (span := map_offsets((opinion.start, opinion.end)))
    )
    return Record(
        text,
        targets,
        tuple(filter(None, map(map_offsets, record.mentions))),
        opinions=opinions,
        requests=record.requests and tuple(filter(None, map(map_offsets, record.requests))),
    )


def _shift_record(record: Record, shift: int) -> Record:
    return remap_record(record, record.text, lambda span: (span[0] + shift, span[1] + shift))
