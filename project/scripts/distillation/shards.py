"""Texts with hard or soft labels, stored as arrays. Millions load in seconds, unlike Docs."""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spacy_tbsa.corpus.labels import merge_targets
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.files import write_file_atomically
from spacy_tbsa.model.findings import Findings
from spacy_tbsa.model.gold import (
    MENTION,
    NO_LINK,
    ONE_HOT,
    UNKNOWN_LINK,
    SpanTables,
    create_span_table,
)


class LabelledText(NamedTuple):
    text: str
    tables: SpanTables


def convert_record(record: Record) -> LabelledText:
    """Return the labels of `record` as span tables."""
    no_link, unknown = (NO_LINK,) * 2, (UNKNOWN_LINK,) * 2
    rows: dict[str, list[Any]] = {
        "targets": [
            *(
                (target.start, target.end, *(target.opinion or unknown), *ONE_HOT[target.polarity])
                for target in merge_targets(record)
            ),
            *((*mention, *no_link, *MENTION) for mention in record.mentions),
        ]
    }
    if record.opinions is not None:
        rows["opinions"] = [
            (o.start, o.end, *(o.target or no_link), *ONE_HOT[o.polarity]) for o in record.opinions
        ]
    if record.requests is not None:
        rows["requests"] = [(*span, *no_link, *ONE_HOT["neutral"]) for span in record.requests]
    return LabelledText(record.text, {kind: create_span_table(rows[kind]) for kind in rows})


def write_shard(path: Path, items: Sequence[LabelledText]) -> None:
    """Write `items` to the .npz file at `path`, atomically."""
    texts = json.dumps([item.text for item in items]).encode()
    arrays: dict[str, Any] = {"texts": np.frombuffer(texts, dtype=np.uint8)}
    for kind in Findings._fields:
        tables = [item.tables.get(kind) for item in items]
        arrays[kind] = np.concatenate(
            [create_span_table([]), *(t for t in tables if t is not None)]
        )
        arrays[f"{kind}_counts"] = np.array([-1 if t is None else len(t) for t in tables], np.int32)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_file_atomically(path) as temporary_path:
        np.savez(temporary_path, **arrays)


def write_records(path: Path, records: Iterable[Record]) -> None:
    """Write `records` as a shard at `path`."""
    write_shard(path, [*map(convert_record, records)])


def read_shard(path: Path) -> list[LabelledText]:
    """Return the items of the shard at `path`."""
    with np.load(path) as arrays:
        items = [LabelledText(text, {}) for text in json.loads(arrays["texts"].tobytes())]
        for kind in Findings._fields:
            table, counts = arrays[kind], arrays[f"{kind}_counts"]
            bounds = pairwise([0, *counts.clip(0).cumsum().tolist()])
            for item, count, (start, end) in zip(items, counts.tolist(), bounds, strict=True):
                if count >= 0:
                    item.tables[kind] = table[start:end]
    return items
