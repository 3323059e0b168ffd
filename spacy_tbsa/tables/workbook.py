"""Writing tables as xlsx, with text that is always a string cell."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import TbsaError
from .base import Table
from .cells import format_cell

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_TRUNCATION_MARK = "…[cut]"
_DEFAULT_WIDTH = 19


def write_workbook(
    path: Path, tables: Mapping[str, Table], column_widths: Mapping[str, int] | None = None
) -> list[str]:
    """Write an xlsx file, and return notes for the user.

    Args:
        path: The file to write.
        tables: Maps a sheet's name to its table. Surplus rows continue on further sheets.
        column_widths: Maps a column's name to its width, in characters.
    """
    import xlsxwriter
    from xlsxwriter.exceptions import XlsxWriterException

    if any(len(table.columns) > MAX_SHEET_COLUMNS for table in tables.values()):
        raise TbsaError(f"A sheet holds {MAX_SHEET_COLUMNS:,} columns. Write CSV or Parquet.")
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    workbook = xlsxwriter.Workbook(path, options)
    # A fixed date, so that equal tables give equal files.
    workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
    writer = _SheetWriter(workbook, column_widths or {})
    notes = []
    for name, table in tables.items():
        if (sheet_count := writer.write_table(name, table)) > 1:
            notes.append(f"The {name} fill {sheet_count} sheets.")
    try:
        workbook.close()
    except XlsxWriterException as error:
        raise TbsaError(f"Cannot write {path.name}: {error}") from None
    if writer.truncated_count:
        notes.append(
            f"Cells too long for xlsx, which now end in {_TRUNCATION_MARK}: "
            f"{writer.truncated_count:,}. The other formats keep them whole."
        )
    return notes


class _SheetWriter:
    def __init__(self, workbook: Any, column_widths: Mapping[str, int]) -> None:
        self.workbook = workbook
        self.column_widths = column_widths
        self.header_format = workbook.add_format({"bold": True})
        self.date_format = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self.datetime_format = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.truncated_count = 0
        self.row_index = 0

    def write_table(self, name: str, table: Table) -> int:
        """Write `table` to the sheet `name`, and return the number of sheets that it fills."""
        sheet_count = 1
        self._start_sheet(name, table.columns)
        for row in table:
            if self.row_index == MAX_SHEET_ROWS:
                sheet_count += 1
                self._start_sheet(f"{name} {sheet_count}", table.columns)
            self._write_row(row.cells)
        return sheet_count

    def _start_sheet(self, name: str, columns: list[str]) -> None:
        self.sheet = self.workbook.add_worksheet(name)
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_row(0, cell_format=self.header_format)
        for index, column in enumerate(columns):
            self.sheet.set_column(index, index, self.column_widths.get(column, _DEFAULT_WIDTH))
        self.row_index = 0
        self._write_row(columns)

    def _write_row(self, cells: list[Any]) -> None:
        for column, cell in enumerate(cells):
            if cell is not None and cell != "":
                self._write_cell(column, cell)
        self.row_index += 1

    def _write_cell(self, column: int, cell: Any) -> None:
        if isinstance(cell, str):
            self._write_text(column, cell)
        elif isinstance(cell, bool):
            self.sheet.write_boolean(self.row_index, column, cell)
        # Excel keeps 15 digits, and has no NaN, no time zones and no dates before 1900.
        elif isinstance(cell, int | float) and abs(cell) < 1e15:
            self.sheet.write_number(self.row_index, column, cell)
        elif isinstance(cell, datetime.date) and cell.year > 1900 and not _has_time_zone(cell):
            style = (
                self.datetime_format if isinstance(cell, datetime.datetime) else self.date_format
            )
            self.sheet.write_datetime(self.row_index, column, cell, style)
        else:
            self._write_text(column, format_cell(cell))

    def _write_text(self, column: int, text: str) -> None:
        # Excel counts an emoji as two characters.
        if len(text) > MAX_CELL_CHARACTERS // 2:
            units = text.encode("utf-16-le")
            if len(units) > 2 * MAX_CELL_CHARACTERS:
                kept = units[: 2 * (MAX_CELL_CHARACTERS - len(_TRUNCATION_MARK))]
                text = kept.decode("utf-16-le", errors="ignore") + _TRUNCATION_MARK
                self.truncated_count += 1
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            self.sheet.write_rich_string(self.row_index, column, text[:1], text[1:2], text[2:])
        else:
            self.sheet.write_string(self.row_index, column, text)


def _has_time_zone(date: datetime.date) -> bool:
    return getattr(date, "tzinfo", None) is not None
