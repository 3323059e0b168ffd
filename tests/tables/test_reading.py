"""Reading JSON, workbooks, Parquet, and several files as one table."""

import datetime
import json

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.tables import (
    ReadOptions,
    Row,
    Table,
    choose_text_columns,
    read_rows,
    write_rows,
    write_workbook,
)

RECORDS = [{"text": "a", "n": 1}, {"text": "b", "n": 2}]


def test_json_lines_with_late_keys_and_bad_lines(read_content):
    content = '{"text": "a \\ud83d"}\n\n{"text": \n{"text": "b", "n": [1]}\n'
    table = read_content(content, "in.jsonl")
    assert table.columns == ["text", "n"]
    assert list(table) == [
        Row(["a \ufffd", None]),
        Row([None, None], "unreadable: line 3 is not a JSON object"),
        Row(["b", [1]]),
    ]


def test_a_damaged_first_line_is_marked_too(read_content):
    table = read_content('{"text": "cut\n{"text": "b"}\n', "in.jsonl")
    assert [bool(row.problem) for row in table] == [True, False]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1),
        "[\n{},\n{}\n]".format(*map(json.dumps, RECORDS)),
        "[{},\n{}]".format(*map(json.dumps, RECORDS)),
        json.dumps({"count": 2, "reviews": RECORDS}, indent=1),
        json.dumps({"message": "OK", "links": [{"a": 1}], "data": {"items": RECORDS}}),
        "\n".join(map(json.dumps, RECORDS)),
    ],
)
@pytest.mark.parametrize("name", ["in.json", "in.txt", "in.csv"])
def test_json_layouts_give_the_same_table(read_content, content, name):
    assert list(read_content(content, name)) == [Row(["a", 1]), Row(["b", 2])]


def test_a_json_array_of_texts(read_content):
    assert list(read_content('["a", null]', "in.json")) == [Row(["a"]), Row([None])]


@pytest.mark.parametrize("content", ["text\tn\na\t1\n", "text,n\na,1\n", '{"text": "a", "n": 1}'])
def test_a_table_in_a_text_file_is_not_read_as_texts(read_content, content):
    assert read_content(content, "in.txt").columns == ["text", "n"]
    assert read_content(content, "in.txt", format="txt").columns == ["text"]


def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    path, day = tmp_path / "in.xlsx", datetime.date(2026, 1, 3)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        workbook.add_worksheet("Orders").write_column("A1", ["order_id", *range(100)])
        for name, step in (("Jan", 1), ("Feb", -1)):
            sheet = workbook.add_worksheet(name)
            sheet.write("B2", "Customer reviews")
            sheet.write_row("B4", ["id", "review", "stars", "day"][::step])
            sheet.write_row("B5", ["007", name, 5, day][::step])
    table = read_rows(path)
    assert table.columns == ["id", "review", "stars", "day"]
    assert [row.cells for row in table] == [["007", "Jan", 5, day], ["007", "Feb", 5, day]]
    assert "Orders" in table.notes[-1]
    selected = read_rows(path, ReadOptions(sheet="Feb", header_row=4))
    assert [row.cells[2] for row in selected] == ["Feb"]


def test_two_sheets_of_texts_with_different_columns_are_both_named(tmp_path):
    path = tmp_path / "in.xlsx"
    tables = {
        "Shop": Table.from_rows(["id", "review"], [[1, "Good"]]),
        "Survey": Table.from_rows(["name", "comment"], [["Ann", "Bad"]]),
    }
    write_workbook(path, tables)
    with pytest.raises(TbsaError, match=r"'Shop' and 'Survey'.*--sheet"):
        read_rows(path)
    assert len(list(read_rows(path, ReadOptions(expected_columns=("review", "comment"))))) == 2


def test_a_directory_is_one_table_with_each_source(tmp_path):
    (tmp_path / "a.csv").write_text("id,review\n1,Good\n")
    (tmp_path / "b.jsonl").write_text('{"Review": "Bad", "source": "web"}\n')
    for name in (".hidden.csv", "~$a.xlsx", "notes.pdf"):
        (tmp_path / name).write_text("ignored")
    table = read_rows([tmp_path, tmp_path / "a.csv"])
    assert table.columns == ["id", "review", "source", "source_input"]
    assert [row.cells for row in table] == [
        ["1", "Good", str(tmp_path / "a.csv"), None],
        [None, "Bad", str(tmp_path / "b.jsonl"), "web"],
    ]


def test_a_file_without_the_text_column_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("id,review\n1,Good\n")
    (tmp_path / "b.csv").write_text("id,comment\n1,Bad\n")
    with pytest.raises(TbsaError, match=r"b\.csv has no column 'review'"):
        choose_text_columns(read_rows(tmp_path), ["review"])
    assert choose_text_columns(read_rows(tmp_path), ["review", "comment"]) == [1, 3]


def test_a_parquet_dataset_keeps_its_partitions_and_types(tmp_path):
    columns = {"text": ["a", "b"], "stars": pa.array([1, 2], "int8"), "shop": ["x y", "z"]}
    pa.parquet.write_to_dataset(pa.table(columns), tmp_path / "in.parquet", ["shop"])
    (tmp_path / "in.parquet" / "_SUCCESS").touch()
    write_rows(tmp_path / "out.parquet", read_rows(tmp_path / "in.parquet"))
    assert pa.parquet.read_table(tmp_path / "out.parquet").drop(["source"]) == pa.table(columns)


@pytest.mark.parametrize("int96", [False, True])
@pytest.mark.parametrize("zone", [None, datetime.UTC])
def test_a_parquet_timestamp_past_2262_is_kept(tmp_path, int96, zone):
    time = datetime.datetime(9999, 12, 31, tzinfo=zone)
    path = tmp_path / "in.parquet"
    pa.parquet.write_table(pa.table({"t": [time]}), path, use_deprecated_int96_timestamps=int96)
    for name in ("out.parquet", "out.csv", "out.jsonl", "out.xlsx"):
        write_rows(tmp_path / name, read_rows(path))
        *_, last = read_rows(tmp_path / name, ReadOptions(expected_columns=("t",)))
        assert str(last.cells[0]).startswith("9999-12-31")


@pytest.mark.parametrize(
    ("content", "name", "options", "cause"),
    [
        ("", "in.csv", {}, "empty"),
        ("\n \n", "in.csv", {}, "empty"),
        ("text", "in.docx", {}, "formats are"),
        ("text", "in.xlsx", {}, "as a workbook"),
        ("text", "in.parquet", {}, "as Parquet"),
        ('[\n {"text": "a"},\n {"text": "b', "in.json", {}, "not valid JSON"),
        ("[" * 200_000, "in.json", {}, "nested too deeply"),
        (b"\x1f\x8b\x08\x00" + bytes(range(200)), "in.csv", {}, "not text"),
        ("text", "in.csv", {"sheet": "Jan"}, "--sheet does not apply"),
        ("text", "in.txt", {"header_row": 1}, "--header-row does not apply"),
        ("text", "in.csv", {"encoding": "hex"}, "not an encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_cause(read_content, content, name, options, cause):
    with pytest.raises(TbsaError, match=cause):
        read_content(content, name, **options)


def test_a_nested_text_gets_a_column(read_content):
    content = json.dumps([{"title": "A very nice stay", "review": {"text": "Good", "stars": 4}}])
    table = read_content(content, "in.json")
    (index,) = choose_text_columns(table)
    assert (table.columns[index], next(iter(table)).cells[index]) == ("review.text", "Good")


def test_a_description_does_not_displace_a_list_of_reviews(read_content):
    content = json.dumps([{"description": "A hotel by the sea", "reviews": RECORDS}])
    with pytest.raises(TbsaError, match="Which column"):
        choose_text_columns(read_content(content, "in.json"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Export\n\nid,review\n1,Good\n", ["id", "review"]),
        ("nr\tmening\n1\tLekker eten\n", ["nr", "mening"]),
        ("Great app,content,and price\nFine\n", ["text"]),
        ("Good food, slow service\nNice room, bad bed\n", ["text"]),
        ("Loved this place.\t1\nThe crust is not good.\t0\n", ["text"]),
    ],
)
def test_a_text_file_is_a_table_only_with_a_header(read_content, content, expected):
    assert read_content(content, "in.txt").columns == expected


def test_no_file_of_a_directory_is_skipped_in_silence(tmp_path):
    (tmp_path / "a.csv").write_text("id,review\n1,Good\n")
    (tmp_path / "b.csv.gz").touch()
    assert "Files not read: 1 (b.csv.gz)." in read_rows(tmp_path).notes
    (tmp_path / "c.csv").symlink_to(tmp_path / "missing.csv")
    with pytest.raises(TbsaError, match=r"c\.csv is a link"):
        read_rows(tmp_path)


def test_a_sheet_without_a_header_keeps_a_late_column(tmp_path):
    rows = [*[["Good food", None]] * 60, ["Slow service", 2]]
    write_rows(tmp_path / "in.xlsx", Table.from_rows(["Nice room", ""], rows))
    *_, last = read_rows(tmp_path / "in.xlsx", ReadOptions(header_row=0))
    assert last == Row(["Slow service", 2])
