"""Finding the header and the rows in a grid of cells, as a CSV file or a sheet holds them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any, NoReturn

from ..errors import TbsaError
from .base import MISSING_CELL, ReadOptions, Row, Table, drop_trailing_blank_rows
from .cells import format_cell, is_blank
from .names import deduplicate_names, is_column_name, is_text_column_name

SAMPLE_ROW_COUNT = 50
MAX_NAME_CHARACTERS = 80
# Years, and the 0 of an unnamed pandas column, are common column names.
_NUMBER_OR_DATE = re.compile(r"(?!(19|20)\d\d$|0$)\d[\d.,:/ TZ+-]*")
_DIGIT = re.compile(r"\d")
# Qualtrics' third header row, and SurveyMonkey's second.
_SURVEY_HEADER_CELL = re.compile(r'\{"ImportId":.*\}|Open-Ended Response')
_SUBHEADER_PROBLEM = "unreadable: a further header row"
_IDENTIFIER = re.compile(r"(?=.*(_|\d|[a-z][A-Z]))[A-Za-z]\w*", re.ASCII)
_SENTENCE = re.compile(
    r"(?!.{0,80}[?:？]$)(.*[.!。！।]|(\S+\s+){3}.*|[\u3000-\u9fff].{9,})", re.DOTALL
)


def build_table(
    stream_grid: Callable[[], Iterator[Row]], options: ReadOptions, delimiter: str = ""
) -> Table:
    """Return the table in the rows of `stream_grid`, below `options.header_row`.

    `delimiter` rejoins the surplus cells of a row, in its last column.
    """
    header_row = options.header_row
    grid = [row.cells for row in islice(stream_grid(), (header_row or 0) + SAMPLE_ROW_COUNT)]
    sample = [_strip_cells(cells) for cells in grid]
    if not any(sample):
        raise TbsaError("The table is empty.")
    notes = []
    if header_row is None:
        header_row = _find_header_row(sample, options)
        if not header_row:
            notes.append("Row 1 is read as a text, not a column name (--header-row changes that).")
        elif any(sample[: header_row - 1]):
            notes.append(f"Column names are from row {header_row} (--header-row changes that).")
    if header_row > len(sample):
        raise TbsaError(f"There is no row {header_row} to take the column names from.")
    width = max(map(len, sample[max(header_row - 1, 0) :]))
    if header_row:
        # An unnamed last column exists in a sheet, or where the header has a delimiter for it.
        header = grid[header_row - 1]
        header = header[: max(width, 1)] if delimiter else header
        names = [format_cell(cell).strip() for cell in header] or [""]
    else:
        width = width if delimiter else max(map(len, grid))  # A sheet's rows have its full width.
        names = ["text"] if width == 1 else [""] * width
    names = [name or f"column_{number}" for number, name in enumerate(names, 1)]

    may_have_subheaders = header_row and width > 1 and not options.is_well_formed
    subheader_count = _count_subheaders(sample[header_row:]) if may_have_subheaders else 0

    def stream_rows() -> Iterator[Row]:
        body = islice(stream_grid(), header_row, None)
        subheaders = [Row(row.cells, _SUBHEADER_PROBLEM) for row in islice(body, subheader_count)]
        rows = (_resize_row(row, len(names), delimiter) for row in chain(subheaders, body))
        if len(names) == 1:
            return drop_trailing_blank_rows(rows)
        rows = (row for row in rows if row.problem or not all(map(is_blank, row.cells)))
        return (_mark_repeated_header(row, names) for row in rows)

    return Table(deduplicate_names(names), stream_rows, notes)


def has_known_name(cells: Sequence[str], options: ReadOptions) -> bool:
    """Return whether `cells` hold a text column's name, or one of `options.expected_columns`."""
    expected = {name.strip().casefold() for name in options.expected_columns}
    return any(cell.strip().casefold() in expected or is_text_column_name(cell) for cell in cells)


def is_number_or_date(text: str) -> bool:
    """Return whether `text` is a number or a numeric date."""
    return bool(_NUMBER_OR_DATE.fullmatch(text))


def _strip_cells(cells: list[Any]) -> list[str]:
    """Return `cells` as stripped text, without the empty ones at the end."""
    texts = [format_cell(cell).strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _find_header_row(sample: list[list[str]], options: ReadOptions) -> int:
    """Return the number of the header row, or 0 if the first row is a text."""
    rows = {number: cells for number, cells in enumerate(sample, 1) if cells}
    counts = {number: sum(map(bool, cells)) for number, cells in rows.items()}
    if max(counts.values()) == 1:
        return _find_single_column_header(rows, options)
    lengths = [len(cells) for cells in rows.values()]
    usual_length = median_low(lengths[1:] or lengths)
    # Titles and `name, value` notes are narrower than the table below them.
    first = next(
        (
            n
            for n, cells in rows.items()
            if len(cells) >= usual_length and (counts[n] > 1 or len(cells) == 2)
        ),
        max(counts, key=counts.__getitem__),
    )
    # A title can be as wide as the table, but is not all names.
    for number in [n for n in rows if n >= first][:2]:
        if counts[number] >= counts[first] and all(map(is_column_name, rows[number])):
            return number
    max_count = 1
    for number in (n for n in rows if n >= first):
        is_data = any(map(is_number_or_date, rows[number])) and (
            number > first or any(map(_SENTENCE.fullmatch, rows[number]))
        )
        if counts[number] > max_count and not is_data and has_known_name(rows[number], options):
            return number
        max_count = max(max_count, counts[number])
    # The rows can be wider than their header, if their texts hold unquoted delimiters.
    if counts.get(first - 1, 0) > 1 and has_known_name(rows[first - 1], options):
        return first - 1
    _check_names(first, rows[first], [cells for number, cells in rows.items() if number > first])
    return first


def _check_names(number: int, names: list[str], rows: list[list[str]]) -> None:
    """Raise `TbsaError` unless `names`, which hold no known text column, differ from `rows`."""
    columns = {
        name: [cells[index] for cells in rows if any(cells[index : index + 1])]
        for index, name in enumerate(names)
        if name
    }
    for name, column in columns.items():
        # An id such as `a1` has the form of the values below it.
        forms = {_DIGIT.sub("0", cell) for cell in column if _DIGIT.search(cell)}
        if is_number_or_date(name) or _DIGIT.sub("0", name) in forms:
            _raise_ambiguous_header(number, name)
    for name, column in columns.items():
        is_numeric = column and all(map(is_number_or_date, column))
        is_name = is_column_name(name) or (name.endswith("?") and len(name) < MAX_NAME_CHARACTERS)
        if (is_numeric or is_name) and name.casefold() not in ("n/a", "na", "-", *column):
            return
    for name, column in columns.items():
        if name in column or _SENTENCE.fullmatch(name) or " " in name:
            _raise_ambiguous_header(number, name)


def _find_single_column_header(rows: dict[int, list[str]], options: ReadOptions) -> int:
    number, cells = next(iter(rows.items()))
    is_known = has_known_name(cells, options)
    # A title may stand above the name. The blank row below it rules out a first text.
    for other_number in list(rows)[1:4]:
        is_below_title = other_number - 1 not in rows or (is_known and other_number == number + 1)
        if is_below_title and has_known_name(rows[other_number], options):
            return other_number
    if is_known or is_column_name(cells[-1]) or _IDENTIFIER.fullmatch(cells[-1]) or cells == ["0"]:
        return number
    if _SENTENCE.fullmatch(cells[-1]):
        return 0
    _raise_ambiguous_header(number, cells[-1])


def _raise_ambiguous_header(number: int, cell: str) -> NoReturn:
    raise TbsaError(
        f"Row {number} could be column names or data: it holds {cell[:60]!r}. Pass "
        f"--header-row {number} if it has the names, another row's number if that has them, "
        "or --header-row 0 if there are none."
    )


def _count_subheaders(rows: list[list[str]]) -> int:
    """Return how many of the first `rows` describe the columns, as in a survey's export."""
    for count, cells in enumerate(rows[:2], 1):
        if any(_SURVEY_HEADER_CELL.fullmatch(cell) for cell in cells):
            return count
    if len(rows) < 3:
        return 0
    # Placeholders such as "n/a" would be equal, so two different words are labels.
    labels = {
        cell
        for index, cell in enumerate(rows[0])
        if (column := [cells[index] for cells in rows[1:] if any(cells[index : index + 1])])
        and all(map(is_number_or_date, column))
        and len(cell) > len("n/a")
    }
    return int(len(labels) > 1 and not any(map(_DIGIT.match, rows[0])))


def _mark_repeated_header(row: Row, names: list[str]) -> Row:
    """Concatenated files repeat their header, each perhaps after a byte-order mark."""
    if row.cells[1:] == names[1:]:
        is_header = format_cell(row.cells[0]).strip('\ufeff"') == names[0]
        return Row(row.cells, "unreadable: a repeated header") if is_header else row
    return row


def _resize_row(row: Row, width: int, delimiter: str) -> Row:
    cells = row.cells
    if len(cells) == width:
        return row
    if len(cells) < width:
        return Row(cells + [MISSING_CELL] * (width - len(cells)), row.problem)
    if all(map(is_blank, cells[width:])):
        return Row(cells[:width], row.problem)
    # With a single column, the delimiters can only be part of the text.
    problem = None if width == 1 else f"unreadable: {width} cells expected, {len(cells)} found"
    return Row([*cells[: width - 1], delimiter.join(cells[width - 1 :])], row.problem or problem)
