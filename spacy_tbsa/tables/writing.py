"""Writing a table as CSV, TSV, xlsx, JSON Lines or Parquet. Every writer streams its rows."""

import csv
import datetime
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from ..errors import TbsaError
from .base import Table, get_file_format
from .cells import encode_json, escape_formula, format_cell
from .workbook import write_workbook

_ROW_GROUP_SIZE = 20_000
_ARROW_TYPES = {
    bool: "bool",
    float: "float64",
    datetime.date: "date32",
    datetime.datetime: "timestamp[us]",
}


def write_rows(path: Path, table: Table, sheet_name: str = "results") -> list[str]:
    """Write `table` to `path`, in the format of its extension, and return notes for the user.

    `sheet_name` names the sheet of a workbook.
    """
    check_output_format(path)
    if (file_format := get_file_format(path)) == "xlsx":
        return write_workbook(path, {sheet_name: table}, table.column_widths)
    _WRITERS[file_format](path, table)
    return []


def check_output_format(path: Path) -> None:
    """Raise `TbsaError` unless `write_rows` supports the extension of `path`."""
    if get_file_format(path) not in (formats := ["xlsx", *_WRITERS]):
        raise TbsaError(f"Cannot write {path}: the name must end in .{', .'.join(formats)}.")


def infer_arrow_types(table: Table) -> list[Any]:
    """Return an Arrow type, or its alias, for each column of `table`. Mixed columns are text."""
    if table.get_arrow_types:
        return table.get_arrow_types()
    column_types: list[set[str]] = [set() for _ in table.columns]
    for row in table:
        for types, cell in zip(column_types, row.cells, strict=True):
            if cell is not None:
                types.add(_get_arrow_type(cell))
    return [*map(_unify_types, column_types)]


def _get_arrow_type(cell: Any) -> str:
    if type(cell) is int:
        # Up to 53 bits, an integer is exact as a float too.
        return "int53" if abs(cell) < 2**53 else "int64" if abs(cell) < 2**63 else "string"
    if getattr(cell, "tzinfo", None):
        return "string"
    return _ARROW_TYPES.get(type(cell), "string")


def _unify_types(types: set[str]) -> str:
    if types and types <= {"int53", "int64"}:
        return "int64"
    if types == {"int53", "float64"}:
        return "float64"
    return types.pop() if len(types) == 1 else "string"


def _write_delimited(path: Path, table: Table, *, delimiter: str) -> None:
    # Without a byte-order mark, Excel decodes the file with the system's code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(escape_formula, table.columns))
        writer.writerows(
            [
                cell if cell is None or type(cell) is int else escape_formula(format_cell(cell))
                for cell in row.cells
            ]
            for row in table
        )


def _write_json_lines(path: Path, table: Table) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in table:
            file.write(encode_json(dict(zip(table.columns, row.cells, strict=True))) + "\n")


def _write_parquet(path: Path, table: Table) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    schema = pa.schema(zip(table.columns, infer_arrow_types(table), strict=True))
    are_strings = [arrow_type == pa.string() for arrow_type in schema.types]
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for rows in batched((row.cells for row in table), _ROW_GROUP_SIZE, strict=False):
            columns = [
                [None if cell is None else format_cell(cell) for cell in cells]
                if is_string
                else cells
                for cells, is_string in zip(zip(*rows, strict=True), are_strings, strict=True)
            ]
            writer.write_batch(pa.record_batch(columns, schema=schema))


_WRITERS: dict[str, Callable[[Path, Table], None]] = {
    "csv": partial(_write_delimited, delimiter=","),
    "tsv": partial(_write_delimited, delimiter="\t"),
    "jsonl": _write_json_lines,
    "parquet": _write_parquet,
}
