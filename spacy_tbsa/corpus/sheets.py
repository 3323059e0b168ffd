"""Labels in a table: a row for each finding, or a column that holds all of a text's labels."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..tables import Row, Table, find_column, format_cell, unescape_formula
from .labels import (
    OPINION,
    REQUEST,
    TARGET,
    Entry,
    Label,
    Source,
    normalize_label_name,
    parse_items,
    split_label_name,
)
from .records import Offsets, Record
from .sheet_columns import assign_roles
from .spans import parse_spans
from .tool_formats import is_region_list, parse_regions

_EMPTY_VALUES = ("", "-", "none", "null", "n/a", "nan")
# Emoji, emoticons, signs, question marks and decimal separators change the meaning of a text.
_INSIGNIFICANT = re.compile(r"[\s!'\"‘’“”…]|(?<!\d)[.,]|[.,](?!\d)|(?<=\w)[;:-](?=\s|$)")


def read_sheet(table: Table, text_column: str | None) -> Source:
    """Return the entries of `table`. `text_column` names the text, if it is given."""
    roles = assign_roles(table, text_column)

    def parse_row(row: Row) -> list[Entry]:
        cells = {role: _read_cell(row, index) for role, index in roles.items()}
        if name := cells.get("column"):
            cells["text"] = _read_cell(row, find_column(table.columns, name))
        if problem := row.problem or cells.get("problem"):
            entry = Entry(problem=problem)
        else:
            entry = (
                _parse_packed_cell(cells["packed"]) if "packed" in cells else _parse_finding(cells)
            )
        return [replace(entry, text=cells.get("text", ""))]

    rows = ((f"data row {number}", row) for number, row in enumerate(table, 1))
    entries = list(parse_items(rows, parse_row, "{'target': 'polarity', ...}"))
    names = ", ".join(repr(table.columns[i]) for role, i in roles.items() if role != "problem")
    notes = [*table.notes, f"Read the columns {names}."]
    if "packed" in roles:
        return Source(entries, notes)
    # In results, an empty text is an empty input row and not a merged cell.
    entries = [entry for entry in entries if "problem" not in roles or entry.text or entry.labels]
    return Source(list(_group_rows(entries)), notes)


def create_sheet(records: Sequence[Record]) -> Table:
    """Return `records` as a table with a row for each finding."""
    columns = ["text", "kind", "target", "start", "end", "polarity", "opinion"]
    return Table.from_rows(columns, [row for record in records for row in _create_rows(record)])


def _create_rows(record: Record) -> list[list[Any]]:
    def get_words(span: Offsets | None) -> str | None:
        return record.text[slice(*span)] if span else None

    rows: list[list[Any]] = [
        [TARGET, get_words((t.start, t.end)), t.start, t.end, t.polarity, get_words(t.opinion)]
        for t in record.targets
    ]
    rows += [
        [OPINION, get_words(o.target), o.start, o.end, o.polarity, get_words((o.start, o.end))]
        for o in record.opinions or ()
    ]
    rows += [[REQUEST, None, *span, None, get_words(span)] for span in record.requests or ()]
    return [[record.text, *row] for row in rows or [[None, "none", None, None, None, None]]]


def _read_cell(row: Row, index: int) -> str:
    return unescape_formula(format_cell(row.cells[index]))


def _parse_finding(cells: dict[str, str]) -> Entry:
    target, polarity = cells["target"].strip(), cells["polarity"].strip()
    start, end, opinion, ordinal, kind_name = (
        None if _is_empty(cells.get(role, "")) else cells[role].strip()
        for role in ("start", "end", "opinion", "ordinal", "kind")
    )
    kind = split_label_name(kind_name or TARGET)[0]
    if kind is None:
        return Entry(problem=f"unknown kind {kind_name!r}: use target, opinion or request")
    if kind != TARGET:
        link = None if _is_empty(target) else target
        return Entry(labels=[Label(polarity, start, end, opinion, link, kind)])
    if _is_empty(target) and _is_empty(polarity) and not start:
        return Entry(labels=[], may_be_unlabelled=not (target or polarity))
    # NULL is what research data sets call a target that the text does not name.
    if target == "NULL" or not (target or start):
        if opinion:
            return Entry(labels=[Label(polarity, words=opinion, kind=OPINION)])
        problem = None if target else f"the polarity {polarity!r} has no target"
        return Entry(labels=[], problem=problem)
    return Entry(labels=[Label(polarity, start, end, target, opinion, ordinal=ordinal)])


def _is_empty(cell: str) -> bool:
    return normalize_label_name(cell) in _EMPTY_VALUES


def _parse_packed_cell(cell: str) -> Entry:
    if not cell.strip():
        return Entry(labels=[], may_be_unlabelled=True)
    value = _parse_literal(cell.strip())
    if isinstance(value, dict):
        return Entry(
            labels=[Label(name, words=str(words).strip()) for words, name in value.items()]
        )
    if is_region_list(value):
        return replace(parse_regions(value), supports_links=False)
    spans = [list(span) if isinstance(span, tuple) else span for span in value]
    return Entry(labels=[label for _, label in parse_spans(spans)], supports_links=False)


def _parse_literal(cell: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            return parse(cell)
    raise ValueError(f"cannot parse {cell[:80]!r}: check its quotes and brackets")


def _group_rows(rows: Iterable[Entry]) -> Iterator[Entry]:
    """Yield one entry per text. A row without a text continues the one above."""
    rows_by_text: dict[str, list[Entry]] = {}
    key = ""
    for row in rows:
        # A retyped text may differ in a comma. Apart, each copy would lack the other's targets.
        key = _INSIGNIFICANT.sub("", row.text.lower()) or row.text.strip() or key
        rows_by_text.setdefault(key, []).append(row)
    for group in rows_by_text.values():
        numbers = ", ".join(row.location.split()[-1] for row in group)
        yield Entry(
            group[0].text,
            [label for row in group for label in row.labels or ()],
            location=f"data rows {numbers}" if len(group) > 1 else group[0].location,
            problem=next(filter(None, (row.problem for row in group)), None),
            may_be_unlabelled=all(row.may_be_unlabelled for row in group),
            single_polarity=True,
        )
