"""Reading JSON Lines files and JSON arrays."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import TbsaError
from .base import ReadOptions, Row, Table, get_file_format
from .grid import has_known_name
from .names import is_text_column_name
from .text import SURROGATE, TextFile

_MAX_DEPTH = 5

type Records = Iterator[tuple[dict[str, Any], str | None]]


def read_json(path: Path, options: ReadOptions) -> Table:
    """Read `path`, in `options.encoding`, with a column for every key that occurs."""
    file = TextFile(path, options.encoding)
    items = _load_array(file)
    has_known_key = cache(lambda key: has_known_name([key], options))

    def stream_records() -> Records:
        records = _parse_lines(file) if items is None else _convert_items(items)
        return ((_add_nested_texts(record, has_known_key), problem) for record, problem in records)

    # A key may first appear in the last record.
    columns = list({key: None for record, _ in stream_records() for key in record})
    if not columns:
        raise TbsaError(f"{path} holds neither an array of JSON objects nor one object per line.")

    def stream_rows() -> Iterator[Row]:
        return (Row([*map(record.get, columns)], problem) for record, problem in stream_records())

    return Table(columns, stream_rows, file.notes)


def _load_array(file: TextFile) -> list[Any] | None:
    """Return the items of a file that is one JSON document, or None for JSON Lines."""
    lines = list(islice(filter(str.strip, file.read_lines()), 20))
    # Most lines of JSON Lines are objects, whereas in a document commas separate them.
    if 2 * sum(_parse_object(line) is not None for line in lines) >= len(lines) > 1:
        is_array = lines[0].strip() == "[" or lines[0].rstrip().endswith("},")
        if not is_array:
            return None
    text = file.read_text()
    try:
        document = _parse_json(text)
    except ValueError as error:
        if str(error).startswith("Extra data") and not lines[0].lstrip().startswith("["):
            return None
        raise TbsaError(f"{file.path} is not valid JSON: {error}.") from None
    except RecursionError:
        raise TbsaError(f"{file.path} is nested too deeply.") from None
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    if get_file_format(file.path) in ("jsonl", "ndjson") or _has_text(document):
        return [document]
    # An API's response wraps its records, as in {"data": {"reviews": [...]}, "count": 2}.
    arrays = {key: v for key, v in _flatten_object(document) if isinstance(v, list) and v}
    keys = [
        key
        for key, items in arrays.items()
        if is_text_column_name(key.rpartition(".")[2]) or _has_text(items[0])
    ] or [key for key, items in arrays.items() if isinstance(items[0], dict)]
    if len(keys) > 1:
        raise TbsaError(f"{file.path} has records under each of the keys {keys}. Keep only one.")
    file.notes += [f"Read the array under the key {key!r}." for key in keys]
    return arrays[keys[0]] if keys else [document]


def _has_text(record: Any) -> bool:
    # The "message" of a response is its status.
    return isinstance(record, dict) and any(
        isinstance(value, str) and key != "message" and is_text_column_name(key)
        for key, value in record.items()
    )


def _flatten_object(record: dict[str, Any], depth: int = _MAX_DEPTH) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            yield from ((f"{key}.{name}", leaf) for name, leaf in _flatten_object(value, depth - 1))
        else:
            yield key, value


def _add_nested_texts(record: dict[str, Any], is_known: Callable[[str], bool]) -> dict[str, Any]:
    """Give a record without a text of its own a key, such as `review.text`, for each nested one."""
    if any(is_known(key) and not isinstance(value, dict) for key, value in record.items()):
        return record
    return record | {
        key: value
        for key, value in _flatten_object(record)
        if isinstance(value, str) and (is_known(key) or is_known(key.rpartition(".")[2]))
    }


def _convert_items(items: list[Any]) -> Records:
    are_texts = not any(isinstance(item, dict | list) for item in items)
    for number, item in enumerate(items, 1):
        if are_texts:
            yield {"text": item}, None
        elif isinstance(item, dict):
            yield item, None
        else:
            yield {}, f"unreadable: item {number} is not a JSON object"


def _parse_lines(file: TextFile) -> Records:
    for number, line in enumerate(file.read_lines(), 1):
        if line.strip():
            (line,), problem = file.create_row([line])
            if (record := _parse_object(line)) is None:
                problem = f"unreadable: line {number} is not a JSON object"
            yield record or {}, problem


def _parse_object(line: str) -> dict[str, Any] | None:
    try:
        value = _parse_json(line)
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


_DECODER = json.JSONDecoder(strict=False)


def _parse_json(text: str) -> Any:
    value = _DECODER.decode(text)
    # An unpaired surrogate, from a truncated emoji, cannot be written to any output.
    if "\\ud" in text or "\\uD" in text:
        return _DECODER.decode(SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value
