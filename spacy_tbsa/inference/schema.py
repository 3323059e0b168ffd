"""The columns of the results table, and the prediction for one text that fills them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..tables import deduplicate_names

KINDS = ("target", "opinion", "request")
# Each column's Arrow type. `problem` stays last: the input's columns are those after it.
COLUMN_TYPES = {
    "row": "int64",
    "target": "string",
    "start": "int64",
    "end": "int64",
    "polarity": "string",
    "score": "float64",
    "opinion": "string",
    "sentence": "string",
    "kind": "string",
    "language": "string",
    "column": "string",
    "problem": "string",
}
# `column` is present only where there are several text columns.
RESULT_COLUMNS = tuple(name for name in COLUMN_TYPES if name != "column")
# The columns that the results of every version have.
BASE_COLUMNS = tuple(name for name in RESULT_COLUMNS if name not in ("kind", "language"))


class FindingCells(NamedTuple):
    """The result columns from `target` to `kind`."""

    target: str | None
    start: int
    end: int
    polarity: str | None
    score: float
    opinion: str | None
    sentence: str
    kind: str


class Prediction(NamedTuple):
    """The `findings` of one text, read in `language`, or the `problem` that prevented it."""

    findings: Sequence[FindingCells] = ()
    language: str | None = None
    problem: str | None = None


def get_result_columns(text_column_count: int) -> list[str]:
    """Return the columns that precede the input's, for `text_column_count` text columns."""
    return list(COLUMN_TYPES if text_column_count > 1 else RESULT_COLUMNS)


def join_columns(result_columns: Sequence[str], input_columns: Sequence[str]) -> list[str]:
    """Return `result_columns`, then `input_columns`, renamed where they clash."""
    return [*result_columns, *deduplicate_names(input_columns, result_columns)]


def get_input_columns(columns: Iterable[str]) -> list[str]:
    """Return those of a results table's `columns` that came from the input, in any version."""
    columns = list(columns)
    end = columns.index("problem") if "problem" in columns else len(columns)
    return [
        name
        for index, name in enumerate(columns)
        if name not in BASE_COLUMNS and (name not in COLUMN_TYPES or index > end)
    ]
