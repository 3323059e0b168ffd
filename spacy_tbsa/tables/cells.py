"""Converting cells to text, and keeping that text from being run as a formula."""

import datetime
import json
import math
import re
from typing import Any

# Leading apostrophes are skipped, so that text which starts with one survives the round trip.
_FORMULA = re.compile(r"[\s']*[=+\-@＝＋－＠]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|\.\d+)([eE][+-]?\d+)?%?")


def escape_formula(text: str) -> str:
    """Put an apostrophe before `text` if a spreadsheet would run it. Numbers are exempt."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    """Return the argument for which `escape_formula` gives `text`."""
    return text[1:] if text[:1] == "'" and escape_formula(text[1:]) == text else text


def format_cell(cell: Any) -> str:
    """Return `cell`, of any type, as text. An empty cell is the empty string."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, list | dict):
        return encode_json(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell)


def is_blank(cell: Any) -> bool:
    """Return whether `cell` is empty or only whitespace."""
    return not format_cell(cell).strip()


_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=format_cell)


def encode_json(value: Any) -> str:
    """Return `value` as valid JSON. NaN and infinity, at any depth, become strings."""
    try:
        return _JSON_ENCODER.encode(value)
    except ValueError:
        return _JSON_ENCODER.encode(_replace_non_finite(value))


def _replace_non_finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_replace_non_finite, value)]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
