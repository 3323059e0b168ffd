"""Writing tables, and reading them back."""

import datetime
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tbsa.tables import (
    ReadOptions,
    Table,
    escape_formula,
    format_cell,
    read_rows,
    unescape_formula,
    workbook,
    write_rows,
    write_workbook,
)

CELL_PARTS = [*"a1 ,;|\t\n\r\"'=-@\\\0\x1bé🔥", "<r>", "</r>", "_x000D_", "NA"]


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
@given(texts=st.lists(st.lists(st.sampled_from(CELL_PARTS)).map("".join), max_size=9))
def test_any_text_survives_the_round_trip(tmp_path_factory, extension, texts):
    texts = [*texts, "<r>a & b</r>"]
    path = tmp_path_factory.mktemp("table") / f"out.{extension}"
    write_rows(path, Table.from_rows(["id", "text"], enumerate(texts)))
    convert_cell = unescape_formula if extension in ("csv", "tsv") else format_cell
    table = read_rows(path, ReadOptions(is_well_formed=True))
    assert [convert_cell(row.cells[1]) for row in table] == texts


@settings(max_examples=300)
@given(st.text("'=+-@\t\r 1.a"))
def test_the_formula_escape_has_an_exact_inverse(text):
    escaped = escape_formula(text)
    assert unescape_formula(escaped) == text
    assert not escaped.startswith(("=", "@", "\t", "\r"))


def test_numbers_are_not_escaped():
    cells = ["-5", "+1.5e3", "-5+A1", "'tis"]
    assert [*map(escape_formula, cells)] == ["-5", "+1.5e3", "'-5+A1", "'tis"]


def test_nested_nan_gives_valid_json(tmp_path):
    cells = [float("inf"), {"a": [float("nan"), 1.5]}]
    write_rows(tmp_path / "out.jsonl", Table.from_rows(["x", "y"], [cells]))
    record = json.loads((tmp_path / "out.jsonl").read_text(), parse_constant=pytest.fail)
    assert record == {"x": "inf", "y": {"a": ["nan", 1.5]}}


def test_in_parquet_a_mixed_column_becomes_text(tmp_path):
    table = Table.from_rows(["n", "x", "id"], [[1, 1, 2**60], [1.5, "a", 1]])
    write_rows(tmp_path / "out.parquet", table)
    rows = [row.cells for row in read_rows(tmp_path / "out.parquet")]
    assert rows == [[1.0, "1", 2**60], [1.5, "a", 1]]


def test_the_limits_of_xlsx_are_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 3)
    day = datetime.date(2026, 1, 3)
    rows = [[2**60, day, text] for text in ["a" * 40_000, *"abcd"]]
    notes = write_rows(tmp_path / "out.xlsx", Table.from_rows(["id", "day", "text"], rows))
    assert "3 sheets" in notes[0] and "too long for xlsx" in notes[1]
    first, *others = (row.cells for row in read_rows(tmp_path / "out.xlsx"))
    assert first[2].endswith("[cut]")
    assert others == [[str(2**60), day, text] for text in "abcd"]


def test_a_workbook_has_a_sheet_per_table(tmp_path):
    tables = {name: Table.from_rows(["text"], [[name]]) for name in ("One", "Two")}
    write_workbook(tmp_path / "out.xlsx", tables)
    assert list(read_rows(tmp_path / "out.xlsx", ReadOptions(sheet="Two"))) == list(tables["Two"])
