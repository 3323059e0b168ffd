"""The `report` command and its workbook. The page is tested in test_report_page.py."""

import pandas as pd
import pytest
from result_factory import create_empty, create_request, create_results, create_target
from typer.testing import CliRunner

from spacy_tbsa.cli import app
from spacy_tbsa.errors import TbsaError


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_results(
        create_target(shop="North", size="S", day="03/04/2026", stars="5/5"),
        create_target("lid", "negative", "leaks", "=1+1 lid leaks", shop="South", stars="2/5"),
        create_request("add a handle", shop="South", size="L", day="03/05/2026", stars="n/a"),
        create_empty(shop="North", problem="other language: ko"),
    ).to_csv("results.csv", index=False)
    return tmp_path


def run_report(arguments):
    return CliRunner().invoke(app, f"report {arguments}", catch_exceptions=False).output


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_it_says_what_it_counted_and_what_it_left_out(directory):
    output = run_report("results.csv -o report.html --date day --date-order dmy --rating stars")
    page = (directory / "report.html").read_text("utf-8")
    for line in [
        "3 reviews, 3 findings in 3 topics",
        "problem column of the results): 1 review",
        "not in the trend: 1 review",
        "not in the cost per review: 1 review",
    ]:
        assert line in output
        assert line in page


@pytest.mark.parametrize("suffix", ["html", "xlsx"])
def test_the_same_results_give_the_same_report_with_or_without_its_topics(directory, suffix):
    assert "--topics one.topics.txt" in run_report(f"results.csv -o one.{suffix}")
    run_report(f"results.csv -o two.{suffix} --topics one.topics.txt")
    files = read_files(directory)
    assert files[f"one.{suffix}"] == files[f"two.{suffix}"]
    assert "two.topics.txt" not in files


def test_the_workbook_has_the_tables_and_keeps_text_as_text(directory):
    options = "--by shop --by size --date day --date-order dmy --rating stars"
    run_report(f"results.csv -o summary.xlsx {options}")
    sheets = pd.read_excel("summary.xlsx", sheet_name=None, engine="calamine")
    assert ", ".join(sheets) == (
        "Topics, Complaints, Praise, Requests, Changes, Trend, Differences, Groups, Groups 2, "
        "Targets, Notes"
    )
    assert sheets["Topics"].loc[0, ["topic", "negative"]].tolist() == ["lid", 1]
    assert sheets["Complaints"].iloc[0].tolist() == ["lid", "leaks", 1, 0.3333, "=1+1 lid leaks"]
    assert sheets["Requests"]["wording"].tolist() == ["add a handle"]
    assert set(sheets["Groups 2"]["size"]) == {"S", "L", "(blank)"}
    assert set(sheets["Trend"]["period"]) == {"2026-04", "2026-05", "(no date)"}


def test_only_its_own_unmodified_output_is_replaced_without_overwrite(directory):
    run_report("results.csv -o report.html")
    run_report("results.csv -o report.html --title Second")
    assert "Second" in (directory / "report.html").read_text("utf8")
    (directory / "report.html").write_text("edited")
    with pytest.raises(TbsaError, match="--overwrite"):
        run_report("results.csv -o report.html")
    run_report("results.csv -o report.html --overwrite --title Third")
    assert "Third" in (directory / "report.html").read_text("utf8")


def test_a_page_is_replaced_where_there_are_no_records(directory, monkeypatch):
    for container in ("first", "second"):
        monkeypatch.setenv("XDG_STATE_HOME", str(directory / container))
        run_report(f"results.csv -o report.html --title {container}")
    assert "<h1>second" in (directory / "report.html").read_text("utf8")
    [backup_path] = directory.glob("report.html.*.bak")
    assert "<h1>first" in backup_path.read_text("utf8")


@pytest.mark.parametrize("options", ["", "--overwrite"])
def test_an_edited_topics_file_is_kept(directory, options):
    (directory / "report.topics.txt").write_text("mine: lid")
    assert "pass --topics" in run_report(f"results.csv -o report.html {options}")
    assert (directory / "report.topics.txt").read_text() == "mine: lid"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("results.csv -o results.csv", "must end in .html or .xlsx"),
        ("results.csv -o link.html", "replace the input"),
        ("results.csv -o old.html --aliases old.html", "replace the input"),
        ("results.csv -o old.html --date day", "ambiguous"),
        ("results.csv -o old.html --by colour", "no column 'colour'"),
        ("results.csv -o old.html --rating shop", "does not hold ratings"),
        ("results.csv -o old.html --period month", "--date"),
        ("results.csv -o old.html --export-date 2026-01-01", "--date"),
        ("results.csv -o old.html --topics missing.txt", "no file"),
        ("missing.csv -o old.html", "no file"),
        ("damaged.csv -o old.html", "Result 5 .* unreadable"),
        ("skipped.csv -o old.html", "no analysed review"),
    ],
)
def test_a_failure_changes_no_file(directory, arguments, message):
    (directory / "old.html").write_text("last week's report")
    (directory / "link.html").symlink_to("results.csv")
    (directory / "damaged.csv").write_text((directory / "results.csv").read_text() + '5,"app')
    create_results(create_empty(problem="too long")).to_csv("skipped.csv", index=False)
    expected = read_files(directory)
    with pytest.raises(TbsaError, match=message):
        run_report(f"{arguments} --overwrite")
    assert read_files(directory) == expected
