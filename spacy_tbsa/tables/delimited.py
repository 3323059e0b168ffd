"""Reading CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from .base import ReadOptions, Row, Table
from .grid import (
    MAX_NAME_CHARACTERS,
    SAMPLE_ROW_COUNT,
    build_table,
    has_known_name,
    is_number_or_date,
)
from .text import TextFile

_DELIMITERS = ",;\t|"
MAX_CELL_CHARACTERS = 10_000_000
# For a file of one column, in which commas are part of the text.
_NO_DELIMITER = "\x1f"
_MAX_LABEL_CHARACTERS = 30
_WORD = re.compile(r"\w+")
_INCH_MARK = re.compile(r'(?<![\d/])\d+"$')  # 27", but not 10/10"
_QUOTED_RECORD = re.compile(r'^"((?:[^"]|"")*+)"(\r?)$', re.MULTILINE)
_QUOTE_SAMPLE_LINE_COUNT = 100_000


class _Dialect(NamedTuple):
    delimiter: str
    skip_initial_space: bool = False
    has_quoting: bool = True


def read_delimited(path: Path, options: ReadOptions) -> Table:
    """Read the CSV or TSV file `path` with `options`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    file = TextFile(path, options.encoding)
    dialect = _detect_dialect(file, options)
    if dialect.delimiter == _NO_DELIMITER and not options.is_well_formed:
        dialect = dialect._replace(has_quoting=_has_quoted_texts(file, options))
    table = build_table(
        lambda: _parse_rows(file, dialect, options.is_well_formed), options, dialect.delimiter
    )
    table.notes += file.notes
    return table


def _detect_dialect(file: TextFile, options: ReadOptions) -> _Dialect:
    """Return the dialect that splits the first rows most evenly, if any gives a table."""
    start = max((options.header_row or 1) - 1, 0)
    scores = {_Dialect(_NO_DELIMITER): (False, 0.0, 0)}
    for delimiter in _DELIMITERS:
        parsed = islice(_parse_rows(file, _Dialect(delimiter), options.is_well_formed), start, None)
        rows = list(islice((row.cells for row in parsed if row.cells), SAMPLE_ROW_COUNT))
        if not (split_rows := [cells for cells in rows if len(cells) > 1]):
            continue
        later_cells = [cell for cells in split_rows for cell in cells[1:] if cell]
        is_spaced = sum(cell[0] == " " for cell in later_cells) > 0.8 * len(later_cells)
        width, row_count = Counter(map(len, split_rows)).most_common(1)[0]
        widest = max(split_rows[:10], key=len)
        is_named = has_known_name(split_rows[0], options) or (
            has_known_name(widest, options) and max(map(len, widest)) < MAX_NAME_CHARACTERS
        )
        has_header = is_named and (
            not is_spaced or (len(split_rows[0]) == width and 2 * row_count > len(rows))
        )
        # Signs that the delimiter is only punctuation in a single column of texts.
        has_one_name = len(rows[0]) == 1 and has_known_name(rows[0], options)
        is_tsv = options.format == "tsv"
        is_prose = delimiter != "\t" and (
            (is_tsv and row_count < len(rows))
            or ((is_tsv or is_spaced or has_one_name) and not has_numeric_column(split_rows[1:]))
        )
        if has_header or (2 * len(split_rows) > len(rows) and not is_prose):
            skip_spaces = is_spaced and widest[1].startswith(" ")
            scores[_Dialect(delimiter, skip_spaces)] = (has_header, row_count / len(rows), width)
    return max(scores, key=scores.__getitem__)


def has_numeric_column(rows: list[list[str]]) -> bool:
    """Return whether a column that all of `rows` have holds only numbers or dates."""
    columns = zip(*rows, strict=False)
    return any(all(is_number_or_date(cell.strip()) for cell in column) for column in columns)


def _has_quoted_texts(file: TextFile, options: ReadOptions) -> bool:
    """Return whether the quotes in a file of one column enclose cells, and are not text."""
    sample = "".join(islice(file.read_lines(), _QUOTE_SAMPLE_LINE_COUNT))
    records = _QUOTED_RECORD.findall(sample)
    # A program that quotes would have quoted every text with a quote or a delimiter in it.
    unquoted = _QUOTED_RECORD.sub("", sample)
    is_literal = '"' in unquoted or (options.format != "tsv" and "," in unquoted)
    # So in such a file, a line in quotes says nothing about two quotes on different lines.
    if is_literal and (multiline := [record for record in records if "\n" in record[0]]):
        records = multiline
    for text, carriage_return in records:
        # Excel ends a record with CRLF, and a line inside a cell with LF.
        has_cell_break = "\n\n" in text.replace("\r", "") or (carriage_return and "\r" not in text)
        if "\n" not in text or '""' in text or has_cell_break:
            return True
    return not (records and (is_literal or all(_INCH_MARK.search(f'{t}"') for t, _ in records)))


def _parse_rows(file: TextFile, dialect: _Dialect, is_well_formed: bool) -> Iterator[Row]:
    """Yield each record. A stray quote never merges the rows below it into one cell."""
    delimiter, skip_spaces, has_quoting = dialect
    lines = file.read_lines()
    record_lines: list[str] = []
    width = 0

    def track_lines(retried_lines: Iterable[str]) -> Iterator[str]:
        for line in chain(retried_lines, lines):
            record_lines.append(line)
            yield line

    retried_lines: list[str] = []
    while True:
        reader = csv.reader(
            track_lines(retried_lines),
            delimiter=delimiter,
            skipinitialspace=skip_spaces,
            quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            for cells in reader:
                if len(record_lines) > 1 and not is_well_formed:
                    literal_rows = _split_literally(record_lines, delimiter)
                    if _are_separate_rows(literal_rows, len(cells), delimiter):
                        record_lines.clear()
                        yield from map(file.create_row, literal_rows)
                        continue
                record_lines.clear()
                width = len(cells) or width
                yield file.create_row(cells)
            return
        except csv.Error:
            # The last line only revealed the error, and may start a valid record.
            retried_lines = [record_lines.pop()] if len(record_lines) > 1 else []
            for cells in _split_literally(record_lines, delimiter):
                is_quoted = any(cell[:1] == cell[-1:] == '"' for cell in cells)
                is_intact = len(cells) == (width or 1) and not is_quoted
                is_blank_line = cells == [""]
                problem = None if is_intact or is_blank_line else "unreadable: a stray quote"
                yield file.create_row(cells, problem)
            record_lines.clear()


def _split_literally(lines: list[str], delimiter: str) -> list[list[str]]:
    return [line.rstrip("\r\n").split(delimiter) for line in lines]


def _are_separate_rows(rows: list[list[str]], width: int, delimiter: str) -> bool:
    """Return whether the lines of one quoted record are rows between two unrelated quotes.

    They are if each line has cells beside the text, and those cells are unlikely to be prose.
    """
    rows = [cells for cells in rows if cells != [""]]
    index = next((i for i, cell in enumerate(rows[0]) if cell.startswith('"')), 0)
    if any(len(cells) <= max(index, 1) for cells in rows):
        return False
    is_even = all(len(cells) == width for cells in rows)
    other_cells = [cells[:index] + (cells[index + 1 :] if is_even else []) for cells in rows]
    if any('"' in cell for cells in other_cells for cell in cells):
        return False
    if any(cell[:1] in (" ", '"') for cells in rows[1:] for cell in cells[: index + 1]):
        return False
    if is_even and delimiter == "\t" and (width > 2 or all(map(any, other_cells))):
        return True
    if any(cell.startswith(" ") for cells in other_cells for cell in cells):
        return False
    patterns = [{*map(_get_pattern, column)} for column in zip(*other_cells, strict=True)]
    if any(len(column) == 1 and column != {""} for column in patterns):
        return True  # a column of numbers or dates
    are_short = all(len(cell) < _MAX_LABEL_CHARACTERS for cells in other_cells for cell in cells)
    has_inch_mark = bool(_INCH_MARK.search(rows[-1][index]))
    return is_even and (has_inch_mark or (are_short and max(len(rows), width) > 2))


def _get_pattern(cell: str) -> str:
    """Return the form of `cell` if it has digits, as `0-0-0` for a date, and otherwise nothing."""
    return _WORD.sub("0", cell) if any(map(str.isdigit, cell)) else ""
