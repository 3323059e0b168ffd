"""Rows in and out of CSV, xlsx, JSON and Parquet files.

    table = read_rows(Path("reviews.xlsx"))
    for cells, problem in table:  # may be repeated
        record = dict(zip(table.columns, cells))
    write_rows(Path("reviews.csv"), table)

CSV, TSV and plain text give strings, exactly as written. The other formats keep their types, and
their empty cells are None; `format_cell` converts any cell to a string.
"""

from .base import MISSING_CELL, ReadOptions, Row, Table, get_file_format
from .cells import escape_formula, format_cell, is_blank, unescape_formula
from .names import deduplicate_names, find_column
from .reading import READERS, copy_pipes, list_input_files, read_rows
from .text import TextFile
from .text_column import choose_text_column, choose_text_columns
from .workbook import write_workbook
from .writing import check_output_format, write_rows

__all__ = [
    "MISSING_CELL",
    "READERS",
    "ReadOptions",
    "Row",
    "Table",
    "TextFile",
    "check_output_format",
    "choose_text_column",
    "choose_text_columns",
    "copy_pipes",
    "deduplicate_names",
    "escape_formula",
    "find_column",
    "format_cell",
    "get_file_format",
    "is_blank",
    "list_input_files",
    "read_rows",
    "unescape_formula",
    "write_rows",
    "write_workbook",
]
