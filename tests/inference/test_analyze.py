"""`spacy-tbsa analyze`."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.inference import prediction
from spacy_tbsa.inference.checkpoints import open_checkpoints
from spacy_tbsa.inference.results import read_results
from spacy_tbsa.inference.schema import RESULT_COLUMNS, get_input_columns
from spacy_tbsa.tables import read_rows

POSITIVE, NEGATIVE = "The pizza was delicious.", "The waiter was rude."
ALL_KINDS = f"Never again. {POSITIVE} Please add a dark mode."
KOREAN = "음식은 맛있었지만 서비스가 느렸어요."
FORMATS = ["csv", "tsv", "xlsx", "jsonl", "parquet"]


def read_columns(path, *names):
    return read_results(path)[list(names)].to_numpy().tolist()


def write_json_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("extension", FORMATS)
def test_a_row_per_finding_beside_the_unchanged_input(
    run_analyze, mock_models, tmp_path, extension
):
    source, output = tmp_path / "in.csv", tmp_path / f"out.{extension}"
    source.write_text(f"id,kind,review\n007,NA,{ALL_KINDS}\n008,-1,\n")
    messages = run_analyze(source, "-o", output).stderr
    assert "'review'" in messages and "1 target in 2 rows" in messages
    assert "1 opinion without a target, and 1 request" in messages
    assert read_rows(output).columns == [*RESULT_COLUMNS, "id", "kind_input", "review"]
    assert read_columns(output, "kind", "target", "start", "end", "polarity", "opinion") == [
        ["opinion", "", "0", "11", "negative", "Never again"],
        ["target", "pizza", "17", "22", "positive", "delicious"],
        ["request", "", "45", "60", "", "add a dark mode"],
        ["", "", "", "", "", ""],
    ]
    assert read_columns(output, "row", "sentence", "language", "id", "kind_input")[1::2] == [
        ["1", POSITIVE, "en", "007", "NA"],
        ["2", "", "", "008", "-1"],
    ]
    assert sorted(tmp_path.iterdir()) == [source, output]


def write_input(path, rows, quote_cells):
    if path.suffix == ".jsonl":
        write_json_lines(path, [dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
            sheet = workbook.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    else:
        delimiter = "," if path.suffix == ".csv" else "\t"
        with path.open("w", encoding="utf-8", newline="") as file:
            if quote_cells:
                csv.writer(file, delimiter=delimiter).writerows(rows)
            else:
                file.writelines(delimiter.join(row) + "\n" for row in rows)


TEXT_PARTS = st.sampled_from(
    ["pizza", "good", "é🔥", "27", "NA", "=", " ", ", ", ";", "|", '"', "\n"]
)
TEXTS = st.lists(st.lists(TEXT_PARTS, max_size=6).map("".join), max_size=8)
WITH_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "jsonl"])
@WITH_FIXTURES
@given(texts=TEXTS, step=st.sampled_from([1, -1]))
def test_no_row_vanishes_merges_or_changes(
    run_analyze, mock_models, tmp_path, extension, texts, step
):
    rows = [[f"id{number}", text] for number, text in enumerate([*texts, POSITIVE])]
    source, output = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    write_input(source, [row[::step] for row in [["id", "text"], *rows]], quote_cells=True)
    run_analyze(source, "-o", output)
    results = read_results(output).drop_duplicates("row")
    assert results[["id", "text"]].to_numpy().tolist() == rows
    assert not any(results["problem"].str.startswith("unreadable"))


@WITH_FIXTURES
@given(texts=TEXTS)
def test_an_unquoted_tsv_keeps_every_row(run_analyze, mock_models, tmp_path, texts):
    texts = [text.replace("\n", "") for text in [*texts, POSITIVE]]
    rows = [[f"id{number}", text] for number, text in enumerate(texts)]
    write_input(tmp_path / "in.tsv", [["id", "text"], *rows], quote_cells=False)
    run_analyze(tmp_path / "in.tsv", "-o", tmp_path / "out.jsonl")
    results = read_results(tmp_path / "out.jsonl").drop_duplicates("row")
    assert results["id"].tolist() == [row[0] for row in rows]


def test_each_text_column_is_read(run_analyze, mock_models, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text(f"pros,cons,column\n{POSITIVE},Never again.,a\n,Never again.,b\n")
    run_analyze(source, "-o", output, "--text-column", "pros", "--text-column", "cons")
    assert read_columns(output, "row", "column", "kind") == [
        ["1", "pros", "target"],
        ["1", "cons", "opinion"],
        ["2", "pros", ""],
        ["2", "cons", "opinion"],
    ]
    assert get_input_columns(read_results(output)) == ["pros", "cons", "column_input"]


def test_a_directory_may_hold_the_earlier_output(run_analyze, mock_models, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"id,review\n{name},{POSITIVE}\n")
    for _ in range(2):
        run_analyze(tmp_path, "-o", tmp_path / "out.csv")
        expected = [["1", str(tmp_path / "a.csv")], ["2", str(tmp_path / "b.csv")]]
        assert read_columns(tmp_path / "out.csv", "row", "source") == expected
    with (tmp_path / "out.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(TbsaError, match="mixes reviews with results"):
        run_analyze(tmp_path)


@pytest.mark.parametrize("extension", FORMATS)
def test_results_of_the_first_release_are_replaced(run_analyze, mock_models, tmp_path, extension):
    fixture = Path(__file__).parents[1] / f"fixtures/0.1.0/results/results.{extension}"
    output = Path(shutil.copy(fixture, tmp_path))
    run_analyze("-", "-o", output, stdin=POSITIVE)
    assert read_columns(output, "target") == [["pizza"]]
    assert [path.read_bytes() for path in tmp_path.glob("*.bak")] == [fixture.read_bytes()]


def test_a_rerun_needs_no_records_but_edited_results_are_kept(
    run_analyze, mock_models, tmp_path, monkeypatch
):
    output = tmp_path / "reviews" / "out.csv"
    output.parent.mkdir()
    output.with_name("a.txt").write_text(POSITIVE)
    for container in ("first", "second"):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / container))
        run_analyze(output.parent, "-o", output)
    assert read_columns(output, "target") == [["pizza"]]
    output.write_bytes(output.read_bytes().replace(b"positive", b"negative"))
    with pytest.raises(TbsaError, match="--overwrite"):
        run_analyze(output.with_name("a.txt"), "-o", output)
    edited = output.read_bytes()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "third"))
    run_analyze(output.parent, "-o", output)
    assert edited in [path.read_bytes() for path in output.parent.glob("out.csv.*.bak")]


def test_results_of_a_survey_export_can_be_read(run_analyze, mock_models, tmp_path):
    import_ids = '"{""ImportId"":""a""}","{""ImportId"":""b""}"'
    content = f"id,comment\nResponse ID,Any comments?\n{import_ids}\n1,{POSITIVE}\n"
    (tmp_path / "in.csv").write_text(content)
    run_analyze(tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    assert read_results(tmp_path / "out.csv")["target"].tolist() == ["", "", "pizza"]


def test_formulas_stay_text_and_offsets_refer_to_the_original(run_analyze, mock_models, tmp_path):
    text = f"=1+1 {POSITIVE}"
    source = write_json_lines(tmp_path / "in.jsonl", [{"text": text, "=name": "-5"}])
    for extension, prefix in (("csv", "'"), ("xlsx", "")):
        run_analyze(source, "-o", tmp_path / f"out.{extension}")
        table = read_rows(tmp_path / f"out.{extension}")
        row = dict(zip(table.columns, next(iter(table)).cells, strict=True))
        assert row["text"] == row["sentence"] == prefix + text
        assert row[prefix + "=name"] == "-5"
        assert text[int(row["start"]) : int(row["end"])] == row["target"] == "pizza"


def test_parquet_keeps_the_types_of_the_input(run_analyze, mock_models, tmp_path):
    times = pd.to_datetime(["2026-01-03 10:00:00.000000001"], utc=True)
    frame = pd.DataFrame({"text": [POSITIVE], "time": times, "tags": [["a"]], "group": "x"})
    frame.astype({"group": "category"}).to_parquet(tmp_path / "in.parquet")
    for extension in FORMATS:
        run_analyze(tmp_path / "in.parquet", "-o", tmp_path / f"out.{extension}")
    (row,) = read_rows(tmp_path / "out.parquet")
    assert row.cells[len(RESULT_COLUMNS) :] == frame.iloc[0].tolist()


def test_problem_rows_are_marked_and_counted(run_analyze, mock_models, tmp_path):
    texts = [POSITIVE * 2000, KOREAN, [1], POSITIVE]
    source = write_json_lines(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    assert "Marked 3 rows" in run_analyze(source, "-o", tmp_path / "out.jsonl").stderr
    assert read_columns(tmp_path / "out.jsonl", "target", "problem") == [
        ["", "too long: over 30,000 characters"],
        ["", "other language: ko"],
        ["", "unreadable: a list or an object instead of text"],
        ["pizza", ""],
    ]


def test_the_rest_of_an_unquoted_text_is_marked(run_analyze, mock_models, tmp_path):
    (tmp_path / "in.csv").write_text(f"id,review\n1,{POSITIVE}\nand the rest of it\n2\n")
    run_analyze(tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    problems = read_results(tmp_path / "out.csv")["problem"].tolist()
    assert problems == ["", "unreadable: the row ends before its text column", ""]


@pytest.mark.parametrize(
    ("rows", "cause"), [("", "no row"), ("1,\n", "no text"), (f"1,{KOREAN}\n", "other language")]
)
def test_a_run_that_analyses_nothing_fails(run_analyze, mock_models, tmp_path, rows, cause):
    (tmp_path / "in.csv").write_text(f"id,review\n{rows}")
    with pytest.raises(TbsaError, match=f"Nothing was analysed.*{cause}"):
        run_analyze(tmp_path / "in.csv", "-o", tmp_path / "out.csv")


def test_the_terminal_shows_each_kind_and_no_escape_code(run_analyze, mock_models):
    printed = run_analyze("-", stdin=f"\x1b]0;title\x07[red] {ALL_KINDS}\n").stdout
    assert "\x1b" not in printed and "\x07" not in printed and "[red]" in printed
    assert [" ".join(line.split()) for line in printed.strip().splitlines()[-3:]] == [
        "- (no target) negative 0.90 Never again",
        "+ pizza positive 0.90 delicious",
        "> request 0.90 add a dark mode",
    ]


def test_a_terminal_gets_a_progress_bar(run_analyze, mock_models, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    result = run_analyze("-", "-o", tmp_path / "out.csv", stdin=f"{POSITIVE}\n{NEGATIVE}")
    assert "2/2" in result.stderr


@pytest.mark.parametrize(
    ("output", "model", "cause"),
    [
        ("in.csv", "fast", "replace the input"),
        ("link.csv", "fast", "replace the input"),
        ("export.csv", "fast", "--overwrite"),
        ("out.pdf", "fast", "must end in"),
        ("missing/out.csv", "fast", "no directory"),
        ("out.csv", "nothing", "'nothing'"),
    ],
)
def test_an_error_changes_no_file(run_analyze, tmp_path, output, model, cause):
    content = f"review\n{POSITIVE}\n"
    for name in ("in.csv", "export.csv"):
        (tmp_path / name).write_text(content)
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(TbsaError, match=cause):
        run_analyze(tmp_path / "in.csv", "-o", tmp_path / output, model=model)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content] * 3


# Exits without cleaning up, at the start of its third batch.
KILLED_RUN = """
import os
from spacy_tbsa.inference import batch, prediction
from spacy_tbsa.cli import main
calls, predict = iter(range(2)), batch.predict_batch
prediction.BATCH_ROWS = 2
batch.predict_batch = lambda *args: os._exit(9) if next(calls, None) is None else predict(*args)
main()
"""


def test_a_killed_run_resumes_and_gives_the_same_file(run_analyze, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "BATCH_ROWS", 2)
    source, output, expected = tmp_path / "in.txt", tmp_path / "out.xlsx", tmp_path / "plain.xlsx"
    texts = [f"{POSITIVE} Visit {number}." for number in range(7)]
    source.write_text("\n".join(texts))
    output.write_text("another file")
    arguments = ["analyze", source, "-o", output, "--model", "fast", "--overwrite"]
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, *arguments], capture_output=True)
    assert killed.returncode == 9
    assert output.read_text() == "another file"

    source.write_text("\n".join([NEGATIVE, *texts[1:]]))  # The first batch is now stale.
    assert "Resumed: 2 rows" in run_analyze(source, "-o", output, "--overwrite").stderr
    run_analyze(source, "-o", expected)
    assert output.read_bytes() == expected.read_bytes()
    assert sorted(tmp_path.iterdir()) == [source, output, expected]


def test_two_runs_cannot_write_one_output(run_analyze, tmp_path):
    with open_checkpoints(tmp_path / "out.csv"), pytest.raises(TbsaError, match="Another run"):
        run_analyze("-", "-o", tmp_path / "out.csv", stdin=POSITIVE)
