"""Reading workbooks and Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import TbsaError
from .base import ReadOptions, Row, Table, concatenate_tables
from .grid import build_table, has_known_name
from .names import deduplicate_names

_PARQUET_BATCH_ROWS = 1000


def read_workbook(path: Path, options: ReadOptions) -> Table:
    """Read `options.sheet` of `path`, or else the main sheet and those with similar columns."""
    sheets = _load_sheets(path, options.sheet)
    tables: dict[str, Table] = {}
    errors: dict[str, TbsaError] = {}
    for name, sheet in sheets.items():
        try:
            tables[name] = _read_sheet(sheet, options)
        except TbsaError as error:
            errors[name] = error

    columns = {name: {c.casefold() for c in table.columns} for name, table in tables.items()}
    expected = {name.casefold() for name in options.expected_columns}
    text_sheets = [name for name in tables if columns[name] & expected] or [
        name for name, table in tables.items() if has_known_name(table.columns, options)
    ]
    main = max(text_sheets or sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if main in errors:
        raise errors[main]
    selected = {}
    for name in text_sheets or tables:
        if 2 * len(columns[name] & columns[main]) > len(columns[main]) or columns[name] & expected:
            selected[f"sheet {name!r}"] = tables[name]
        elif text_sheets:
            raise TbsaError(
                f"The sheets {main!r} and {name!r} both hold texts, under different columns. "
                "Select one with --sheet, or repeat --text-column to name the column of each."
            )
    table = concatenate_tables(selected)
    if len(sheets) > 1:
        table.notes.append(f"Read {', '.join(selected)} of {list(sheets)} (--sheet selects one).")
    return table


def _load_sheets(path: Path, sheet_name: str | None) -> dict[str, Any]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with _convert_errors(path, "a workbook", CalamineError), path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
        names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if sheet_name is not None:
            if sheet_name not in workbook.sheet_names:
                raise TbsaError(f"There is no sheet {sheet_name!r}, only {names}.")
            names = [sheet_name]
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    if not (sheets := {name: sheet for name, sheet in sheets.items() if sheet.height}):
        raise TbsaError(f"{path} is empty.")
    return sheets


def _read_sheet(sheet: Any, options: ReadOptions) -> Table:
    from python_calamine import CellError

    def convert_cell(cell: Any) -> Any:
        # A workbook stores every number as a float.
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
            return int(cell)
        return cell.value if isinstance(cell, CellError) else cell

    def stream_grid() -> Iterator[Row]:
        rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
        return (Row([*map(convert_cell, cells)]) for cells in rows)

    return build_table(stream_grid, options)


def read_parquet(path: Path, options: ReadOptions) -> Table:
    """Read the Parquet file `path`, with its own types. No field of `options` applies."""
    import pyarrow.parquet

    @contextmanager
    def open_file() -> Iterator[Any]:
        with (
            _convert_errors(path, "Parquet", pyarrow.ArrowException, OverflowError),
            # In nanoseconds, which is the default, Spark's timestamps wrap around after 2262.
            pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file,
        ):
            yield file

    def stream_rows() -> Iterator[Row]:
        with open_file() as file:
            for batch in file.iter_batches(_PARQUET_BATCH_ROWS):
                columns = [column.to_pylist() for column in batch.columns]
                yield from (Row(list(cells)) for cells in zip(*columns, strict=True))

    with open_file() as file:
        schema = file.schema_arrow
    return Table(deduplicate_names(schema.names), stream_rows, [], lambda: schema.types)


@contextmanager
def _convert_errors(path: Path, description: str, *types: type[Exception]) -> Iterator[None]:
    try:
        yield
    except types as error:
        raise TbsaError(f"Cannot read {path} as {description}: {error}") from None
