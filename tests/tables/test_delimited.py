"""Reading CSV and TSV files as people save them."""

import csv
import io

import pytest

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.tables import Row, TextFile

HEADER = ["id", "review", "country"]
ROWS = [
    ["007", "The café’s crème brûlée is great, really; we’ll be back.", "NA"],
    ["008", 'They said "fresh".\nIt was not.', "DE"],
    ["009", "Slow service", ""],
]


def format_rows(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def get_cells(table):
    return [row.cells for row in table]


CLEAN = format_rows([HEADER, *ROWS])
VARIANTS = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le")},
    "semicolons": format_rows([HEADER, *ROWS], delimiter=";"),
    "tabs": format_rows([HEADER, *ROWS], delimiter="\t"),
    "quote all": format_rows([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "carriage returns": CLEAN.replace("\r\n", "\r"),
    "title": "Customer reviews\r\n\r\n" + CLEAN,
    "title with a comma": "Reviews, March 2026\r\n" + CLEAN,
    "padded title": "Customer reviews,,\r\nExported by,Ann,\r\n,,\r\n" + CLEAN,
    "sep line": "sep=;\r\n" + format_rows([HEADER, *ROWS], delimiter=";"),
    "blank rows": format_rows([HEADER, ROWS[0], [], *ROWS[1:], ["", "", ""], []]),
    "trailing delimiter": format_rows([*row, ""] for row in [HEADER, *ROWS]),
    "omitted last cell": CLEAN.replace("service,", "service"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_gives_the_same_table(read_content, variant):
    table = read_content(VARIANTS[variant])
    assert table.columns == HEADER
    assert list(table) == list(table) == [Row(cells) for cells in ROWS]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The café’s fine.", "utf-8"),
        ("The café’s fine.", "cp1252"),
        ("It cost £5.", "cp1252"),
        ("Очень вкусная еда, но медленное обслуживание.", "cp1251"),
        ("Świetna obsługa, jedzenie było pyszne i świeże.", "cp1250"),
        ("Yemekler çok güzeldi ama servis çok yavaştı.", "cp1254"),
        ("料理はとても美味しかったです。", "cp932"),
        ("这家餐厅的菜很好吃，但是服务很差。", "gb18030"),
    ],
)
def test_the_encoding_is_detected_from_a_late_line(read_content, text, encoding):
    table = read_content(("Plain words.\n" * 10_000 + text).encode(encoding), "in.txt")
    assert list(table)[-1] == Row([text])


def test_a_damaged_byte_in_utf8_marks_one_row(read_content, tmp_path):
    table = read_content(b"Bad \xff\n" + b"Fine\n" * 20_000 + "Café".encode(), "in.txt")
    first, *_, last = table
    assert first == Row(["Bad \ufffd"], "unreadable: some bytes are not utf-8")
    assert last == Row(["Café"])
    with pytest.raises(TbsaError, match=r"Line 1 .* 0xff.*--encoding"):
        TextFile(tmp_path / "in.txt").read_text()


def test_mixed_encodings_are_refused_with_both_readings(read_content):
    content = "The café is fine.\n".encode() + "The crème brûlée’s good.\n".encode("cp1252")
    with pytest.raises(TbsaError, match=r"'café' in utf-8 and 'cafÃ©' in cp1252.*--encoding"):
        read_content(content, "in.txt")


def test_a_space_after_every_delimiter_is_not_data(read_content):
    table = read_content('id, review\n1, "Good, cheap food"\n2, Slow service\n')
    assert get_cells(table) == [["1", "Good, cheap food"], ["2", "Slow service"]]


TEXTS = ["Good food, slow service", "", "Nice room, great view, bad bed", "Cheap, cheerful"]


@pytest.mark.parametrize("name", ["in.csv", "in.tsv"])
@pytest.mark.parametrize("header", [[], ["review"], ["Reviews"], ["Bewertung"], ["q1_answer"]])
def test_a_single_column_keeps_every_text_whole(read_content, header, name):
    table = read_content("\n".join([*header, *TEXTS, "", ""]), name)
    assert table.columns == (header or ["text"])
    assert list(table) == [Row([text]) for text in TEXTS]


@pytest.mark.parametrize("first_line", ["Great", "Good content", "Why so slow?"])
def test_a_first_line_that_may_be_a_name_or_a_text_is_refused(read_content, first_line):
    content = f"{first_line}\nThe room was clean.\n"
    with pytest.raises(TbsaError, match=r"--header-row 1 .* --header-row 0"):
        read_content(content)
    assert len(get_cells(read_content(content, header_row=0))) == 2
    assert read_content(content, expected_columns=(first_line,)).columns == [first_line]


@pytest.mark.parametrize(
    "content",
    [
        format_rows(ROWS),
        "Ann,The staff were very kind\nBob,Slow\n",
        "UK,Great\nUK,Slow\n",
        "pos,good food\nneg,slow service\n",
        "a1,Great\na2,Slow\n",
        "0,Great\n1,Slow\n",
        "Ann,Great location\nBob,Slow\n",
        "Ann,Great food\nBob,Slow\n",
        "2026-01-01,It was good.,review\n2026-01-02,Bad,comment\n",
    ],
)
def test_a_missing_header_is_refused_until_it_is_declared(read_content, content):
    with pytest.raises(TbsaError, match="--header-row"):
        read_content(content)
    assert get_cells(read_content(content, header_row=0)) == list(csv.reader(io.StringIO(content)))


def test_a_survey_has_sentences_as_column_names(read_content):
    table = read_content("Stars,Tell us about your stay.\n5,The room was clean.\n")
    assert table.columns == ["Stars", "Tell us about your stay."]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("text_index", [0, 1, 2])
def test_two_unrelated_quotes_do_not_merge_rows(read_content, delimiter, text_index):
    texts = ["review", '"Great screen', "Fine", 'Too big at 27"']
    rows = [["id", "stars"], ["1", "5"], ["2", "4"], ["3", "2"]]
    for cells, text in zip(rows, texts, strict=True):
        cells.insert(text_index, text)
    table = read_content("".join(delimiter.join(cells) + "\n" for cells in rows))
    assert list(table) == [Row(cells) for cells in rows[1:]]


@pytest.mark.parametrize("delimiter", "\t,")
def test_unrelated_quotes_do_not_merge_uneven_rows(read_content, delimiter):
    content = 'id,review,note\n1,"Great screen,a\n2,Fine\n3,Too big at 27",b\n'
    table = read_content(content.replace(",", delimiter))
    assert [row.cells[0] for row in table] == ["1", "2", "3"]


@pytest.mark.parametrize("first_line", ["Great app, content, and price", "It is good,and cheap."])
def test_commas_in_a_first_text_make_no_header(read_content, first_line):
    texts = [first_line, "Nice room", "Bad bed"]
    assert get_cells(read_content("\n".join(texts))) == [[text] for text in texts]


def test_an_unnamed_pandas_column_has_a_header(read_content):
    assert get_cells(read_content(",0\n0,Good food\n")) == [["0", "Good food"]]


def test_a_quoted_text_keeps_its_line_breaks_and_commas(read_content):
    rows = [["1", "Good\nfood, nice"], ["2", "Pros:\ncheap,fast\nCons:\nloud,big"]]
    assert get_cells(read_content(format_rows([["id", "review"], *rows]))) == rows


@pytest.mark.parametrize("delimiter", "\t,")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("step", [1, -1])
def test_paragraphs_are_never_taken_for_rows(read_content, delimiter, quoting, step):
    texts = ["Good, cheap.\n\nNice, warm.\n\nFast, kind.", "One line.\nAnother line."]
    rows = [cells[::step] for cells in [["review", "name"], *([text, "Ann"] for text in texts)]]
    table = read_content(format_rows(rows, delimiter=delimiter, quoting=quoting))
    assert get_cells(table) == rows[1:]


def test_an_unclosed_quote_does_not_merge_rows(read_content):
    content = 'id,review\n1,"Never closed\n2,Fine\n3,"Good, cheap"\n4,"Best" ever\n5,"Cut, off'
    table = read_content(content)
    assert [row.cells[0] for row in table] == ["1", "2", "3", "4", "5"]
    assert [bool(row.problem) for row in table] == [False, False, False, False, True]
    assert [row.cells[1] for row in table][2:4] == ["Good, cheap", '"Best" ever']


def test_short_rows_are_padded(read_content):
    header = ["id", "review", *(f"tag {number}" for number in range(38))]
    table = read_content(format_rows([header, ["1", "Good"], ["2", "Bad", "x"], ["3", "Fine"]]))
    assert table.columns == header
    assert next(iter(table)) == Row(["1", "Good", *[""] * 38])


@pytest.mark.parametrize("valid_count", [0, 60])
def test_a_row_with_surplus_cells_is_marked(read_content, valid_count):
    content = "id,review,country\n" + "1,Fine,UK\n" * valid_count + "2,Good, cheap,UK\n"
    expected = Row(["2", "Good", " cheap,UK"], "unreadable: 3 cells expected, 4 found")
    assert list(read_content(content))[valid_count:] == [expected]


@pytest.mark.parametrize(
    "subheaders",
    [
        [["Start Date", "Progress", "Any comments?"]],
        [["Start Date", "Progress", "Any comments?"], [f'{{"ImportId":"{n}"}}' for n in "abc"]],
        [["", "", "Open-Ended Response"]],
    ],
)
def test_the_further_header_rows_of_a_survey_are_marked(read_content, subheaders):
    rows = [["2026-03-01", "100", "Slow service."], ["2026-03-02", "80", "Good tea."]]
    table = read_content(format_rows([["StartDate", "Progress", "Q1"], *subheaders, *rows]))
    marked = [Row(cells, "unreadable: a further header row") for cells in subheaders]
    assert list(table) == [*marked, *map(Row, rows)]


@pytest.mark.parametrize("placeholders", [["n/a", "-"], ["unknown", "unknown"], ["", ""]])
def test_a_first_row_with_placeholders_is_not_a_header(read_content, placeholders):
    rows = [[*placeholders, "Fine."], ["2026-03-01", "1", "Slow."], ["2026-03-02", "5", "Good."]]
    table = read_content(format_rows([["date", "stars", "review"], *rows]))
    assert list(table) == [*map(Row, rows)]


@pytest.mark.parametrize("name", ["in.csv", "in.tsv"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"Great screen', "Fine", 'Too big at 27"', "Slow"],
        ['"Great screen', 'I call it a bargain"', 'The 27" model is too big'],
        ['"Best ever"', '"Great screen', 'I call it a bargain"', 'The 27" model is too big'],
    ],
)
def test_two_unrelated_quotes_do_not_merge_a_single_column(read_content, name, texts):
    table = read_content("\n".join(["review", *texts, ""]), name)
    assert list(table) == [Row([text]) for text in texts]


@pytest.mark.parametrize("delimiter", "\t,")
@pytest.mark.parametrize("terminator", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ["Good food.\nBad wine.", "Good.\n10/10", 'A 27"\nscreen, 5'])
def test_a_single_column_keeps_a_quoted_line_break(read_content, delimiter, terminator, text):
    rows = [["review"], [text], ["Nice, warm"], ["Slow"]]
    content = format_rows(rows, delimiter=delimiter, lineterminator=terminator)
    assert get_cells(read_content(content, "in.csv" if delimiter == "," else "in.tsv")) == rows[1:]


@pytest.mark.parametrize("delimiter", "\t,")
def test_unrelated_quotes_do_not_merge_rows_without_numbers(read_content, delimiter):
    rows = [["name", "review"], ["Ann", '"Great screen'], ["Bob", 'Too big at 27"']]
    assert get_cells(read_content("\n".join(map(delimiter.join, rows)))) == rows[1:]


@pytest.mark.parametrize("title", ["Report,March", "Reviews,Exported 2026"])
def test_a_title_may_be_as_wide_as_the_table(read_content, title):
    table = read_content(f"{title}\nid,remarks\n1,Good food\n")
    assert (table.columns, get_cells(table)) == (["id", "remarks"], [["1", "Good food"]])


def test_the_header_of_a_concatenated_file_is_marked(read_content):
    table = read_content("\ufeffid,review\n1,Good\n" * 2)
    assert [row.problem for row in table] == [None, "unreadable: a repeated header", None]


def test_mac_roman_is_not_read_as_cp1252(read_content):
    with pytest.raises(TbsaError, match=r"didn’t.*mac-roman.*--encoding"):
        read_content("review\nWe didn’t like the café\n".encode("mac-roman"))
