"""Records as the JSON that Prodigy, doccano and Label Studio import."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from .labels import OPINION, REQUEST
from .offsets import compute_unit_offsets
from .records import Offsets, Record
from .spans import JsonObject
from .tool_formats import DECLARED_KINDS_KEY

RELATION_NAME = "target"


class _NamedSpan(NamedTuple):
    start: int
    end: int
    name: str


def format_prodigy(records: Sequence[Record]) -> str:
    """Return `records` as Prodigy's JSON Lines, which is also this package's own format."""
    return _format_json_lines(map(_create_prodigy_task, records))


def format_doccano(records: Sequence[Record]) -> str:
    """Return `records` as doccano's JSON Lines: with relations if any has opinions labelled."""
    has_relations = any(record.opinions is not None for record in records)
    return _format_json_lines(_create_doccano_item(record, has_relations) for record in records)


def format_label_studio(records: Sequence[Record], *, predicted: bool) -> str:
    """Return `records` as Label Studio's tasks, as predictions if `predicted`."""
    key = "predictions" if predicted else "annotations"
    tasks = [
        {"data": _create_fields(record), key: [{"result": _create_label_studio_result(record)}]}
        for record in records
    ]
    return json.dumps(tasks, ensure_ascii=False, indent=1) + "\n"


def find_tokens(record: Record, pattern: str) -> list[Offsets]:
    """Return the matches of `pattern` in the text of `record`, split at its labels' boundaries."""
    spans = [span[:2] for span in _list_spans(record)] + [t.opinion or () for t in record.targets]
    boundaries = {offset for span in spans for offset in span}
    tokens: list[Offsets] = []
    for match in re.finditer(pattern, record.text):
        inner = filter(boundaries.__contains__, range(match.start() + 1, match.end()))
        tokens += pairwise([match.start(), *inner, match.end()])
    return tokens


def _create_prodigy_task(record: Record) -> JsonObject:
    text = record.text
    spans = [
        {"start": start, "end": end, "text": text[start:end], "label": name}
        for start, end, name in _list_spans(record)
    ]
    task = _create_fields(record) | {"spans": spans}
    if record.mentions:
        task["mentions"] = record.mentions
    if record.opinions is None:
        for span, target in zip(spans, record.targets, strict=False):
            span |= {"opinion": target.opinion} if target.opinion else {}
        return task
    # Prodigy draws a relation between token indices, so the task has to bring its tokens.
    tokens = find_tokens(record, r"[^\W_\u3040-\u9fff]+|\S")
    first_token = {start: index for index, (start, _) in enumerate(tokens)}
    last_token = {end: index for index, (_, end) in enumerate(tokens)}
    for span, (start, end, _) in zip(spans, _list_spans(record), strict=True):
        span |= {"token_start": first_token[start], "token_end": last_token[end]}
    task["tokens"] = [
        {"text": text[start:end], "start": start, "end": end, "id": index}
        | {"ws": text[end : end + 1].isspace()}
        for index, (start, end) in enumerate(tokens)
    ]
    task["relations"] = [
        {"head": spans[head]["token_end"], "child": spans[child]["token_end"]}
        | {"head_span": spans[head], "child_span": spans[child], "label": RELATION_NAME}
        for head, child in _list_relations(record)
    ]
    return task


def _create_doccano_item(record: Record, has_relations: bool) -> JsonObject:
    offsets = compute_unit_offsets(record.text, utf16=True)
    spans = [(offsets[start], offsets[end], name) for start, end, name in _list_spans(record)]
    if not has_relations:
        return _create_fields(record) | {"label": spans}
    return _create_fields(record) | {
        "entities": [
            {"id": index, "start_offset": start, "end_offset": end, "label": name}
            for index, (start, end, name) in enumerate(spans)
        ],
        "relations": [
            {"from_id": opinion, "to_id": target, "type": RELATION_NAME}
            for opinion, target in _list_relations(record)
        ],
    }


def _create_label_studio_result(record: Record) -> list[JsonObject]:
    """The tag names are those of Label Studio's named-entity template."""
    regions: list[JsonObject] = [
        {
            "id": f"span{index}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": record.text[start:end], "labels": [name]},
        }
        for index, (start, end, name) in enumerate(_list_spans(record))
    ]
    return regions + [
        {
            "type": "relation",
            "from_id": f"span{first}",
            "to_id": f"span{second}",
            "direction": "right",
        }
        for first, second in _list_relations(record)
    ]


def _create_fields(record: Record) -> JsonObject:
    keys = [key for key in ("opinions", "requests") if getattr(record, key) is not None]
    return {"text": record.text} | ({DECLARED_KINDS_KEY: keys} if keys else {})


def _list_spans(record: Record) -> list[_NamedSpan]:
    """Targets, then opinions, then requests."""
    return [
        *(_NamedSpan(t.start, t.end, t.polarity) for t in record.targets),
        *(_NamedSpan(o.start, o.end, f"{OPINION}-{o.polarity}") for o in record.opinions or ()),
        *(_NamedSpan(start, end, REQUEST) for start, end in record.requests or ()),
    ]


def _list_relations(record: Record) -> list[tuple[int, int]]:
    """(opinion, target) pairs of indices into `_list_spans`."""
    return [
        (opinion_index, target_index)
        for opinion_index, opinion in enumerate(record.opinions or (), len(record.targets))
        for target_index, target in enumerate(record.targets)
        if opinion.target == (target.start, target.end)
        or target.opinion == (opinion.start, opinion.end)
    ]


def _format_json_lines(items: Iterable[JsonObject]) -> str:
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
