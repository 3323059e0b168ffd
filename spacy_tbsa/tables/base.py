"""The types that every reader returns and every writer takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from .cells import is_blank


class _MissingCell(str):
    __slots__ = ()


# Pads a short row. It equals "", and only `is` tells it from a cell that was written empty.
MISSING_CELL = _MissingCell()


class Row(NamedTuple):
    """A cell per column. `problem` says why the row could not be read properly."""

    cells: list[Any]
    problem: str | None = None


@dataclass
class Table:
    """Distinct column names, and rows that each `for row in table` streams from the start.

    Attributes:
        columns: The column names.
        stream: Returns a new iterator over the rows.
        notes: Messages for the user about what was detected or skipped.
        get_arrow_types: Returns each column's Arrow type, where the source declares types.
        missing_columns: In a concatenated table, maps a column to a source that lacks it.
        column_widths: Maps a column to its width in a workbook, in characters.
    """

    columns: list[str]
    stream: Callable[[], Iterator[Row]]
    notes: list[str] = field(default_factory=list)
    get_arrow_types: Callable[[], list[Any]] | None = None
    missing_columns: dict[str, str] = field(default_factory=dict)
    column_widths: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> Self:
        """Build a table in memory from `columns` and `rows`, each a sequence of cells."""
        stored = [Row(list(cells)) for cells in rows]
        return cls(list(columns), lambda: iter(stored))

    def __iter__(self) -> Iterator[Row]:
        return self.stream()


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Each of the first four is detected when it is None.

    Attributes:
        format: An extension, without the dot.
        encoding: The name of a text encoding.
        header_row: The row of column names, counted from 1, or 0 if there is none.
        sheet: The one sheet of a workbook to read.
        expected_columns: Column names that the caller will ask for. They identify the header.
        is_well_formed: Whether the file is known to have one header row and RFC 4180 quotes.
    """

    format: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    expected_columns: tuple[str, ...] = ()
    is_well_formed: bool = False


def get_file_format(path: Path) -> str:
    """Return the extension of `path`, in lower case and without the dot."""
    return path.suffix.lower().removeprefix(".")


def drop_trailing_blank_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield `rows` of one column. A blank row is an empty text, unless it ends the file."""
    blank_rows: list[Row] = []
    for row in rows:
        if is_blank(row.cells[0]) and not row.problem:
            blank_rows.append(row)
        else:
            yield from blank_rows
            blank_rows.clear()
            yield row


def concatenate_tables(tables: Mapping[str, Table]) -> Table:
    """Stack `tables`, keyed by source name. Columns are matched by name, in any order and case."""
    first, *others = tables.values()
    if all(table.columns == first.columns for table in others):
        columns = first.columns
    else:
        columns = _merge_columns(tables.values())
    indices = {source: _match_columns(table, columns) for source, table in tables.items()}

    def stream_rows() -> Iterator[Row]:
        for source, table in tables.items():
            if table.columns == columns:
                yield from table
                continue
            for cells, problem in table:
                yield Row([None if i is None else cells[i] for i in indices[source]], problem)

    missing_columns = {
        name: table.missing_columns.get(name, source)
        for source, table in tables.items()
        for name, index in zip(columns, indices[source], strict=True)
        if index is None or name in table.missing_columns
    }
    notes = list(dict.fromkeys(note for table in tables.values() for note in table.notes))
    types = [table.get_arrow_types and table.get_arrow_types() for table in tables.values()]
    has_one_schema = all(table.columns == columns for table in tables.values()) and all(
        other == types[0] for other in types
    )
    get_types = first.get_arrow_types if has_one_schema else None
    return Table(list(columns), stream_rows, notes, get_types, missing_columns)


def _merge_columns(tables: Iterable[Table]) -> list[str]:
    columns: list[str] = []
    for table in tables:
        matched = set(_match_columns(table, columns))
        columns += [name for index, name in enumerate(table.columns) if index not in matched]
    return columns


def _match_columns(table: Table, columns: list[str]) -> list[int | None]:
    """Return the index in `table` of each of `columns`. An exact name takes precedence."""
    exact = {name: index for index, name in enumerate(table.columns)}
    folded = {name.casefold(): index for name, index in exact.items() if name not in columns}
    return [exact[name] if name in exact else folded.pop(name.casefold(), None) for name in columns]
