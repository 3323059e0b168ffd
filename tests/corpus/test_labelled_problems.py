"""What cannot be used is named, and never becomes a wrong label."""

import json

import pytest
from typer.testing import CliRunner

from spacy_tbsa.cli import app
from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.corpus.records import Record, Target
from spacy_tbsa.corpus.writing import write_records
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.tables import ReadOptions

VALID_ITEM = {"text": "Good tea", "spans": [{"start": 5, "end": 8, "label": "positive"}]}
SHEET = "text,target,polarity\nGood tea,tea,positive\n"


@pytest.fixture
def write_file(tmp_path):
    def write_lines(name, *lines):
        path = tmp_path / name
        content = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        path.write_text(content, encoding="utf-8")
        return path

    return write_lines


def create_cake_item(**span):
    return {"text": "Stale cake", "spans": [{"start": 6, "end": 10, "label": "neg", **span}]}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (create_cake_item(end=11), "the text has 10 characters"),
        (create_cake_item(start=-4), "bad offsets"),
        (create_cake_item(end=9), "'cak' is part of a word"),
        (create_cake_item(text="tea"), "hold 'cake', not 'tea'"),
        (create_cake_item(start="six"), "bad offset 'six'"),
        (create_cake_item(label="FOOD"), "unknown label 'FOOD'"),
        (create_cake_item(label=0), "unknown label 0"),
        (create_cake_item(label=None), "no polarity"),
        ({"text": "Stale cake", "spans": "cake"}, "not of the form"),
        ({"text": " ", "spans": []}, "no text"),
        ({"spans": []}, "no 'text'"),
        ('{"text": "Stale', "not JSON"),
        ("7", "not of the form"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_read(write_file, line, reason):
    labelled = read_labelled(write_file("a.jsonl", VALID_ITEM, "", line))
    assert [record.text for record in labelled.records] == ["Good tea"]
    (problem,) = labelled.problems
    assert problem.location.endswith("a.jsonl, line 3")
    assert reason in problem.reason


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("Nice cake on bad cake,cake,neg", "occurs 2 times"),
        ("A fine party,art,pos", "not in the text"),
        ("Stale cake,,neg", "has no target"),
        ("Stale cake,cake,neg\nStale cake,cake,pos", "contradictory"),
        ("Stale cake and buns,cake,neg\nStale cake and buns,buns,", "no polarity"),
    ],
)
def test_one_bad_row_leaves_out_its_whole_text(write_file, rows, reason):
    labelled = read_labelled(write_file("a.csv", SHEET + rows))
    assert [record.text for record in labelled.records] == ["Good tea"]
    assert reason in str(*labelled.problems)


def test_repeats_count_once_and_contradictions_not_at_all(write_file):
    first, second = (
        write_file("a.jsonl", VALID_ITEM, create_cake_item()),
        write_file("b.jsonl", VALID_ITEM, create_cake_item(label="pos")),
    )
    labelled = read_labelled(first, second)
    assert [record.text for record in labelled.records] == ["Good tea"]
    assert "b.jsonl, line 2" in str(*labelled.problems)


def test_unlabelled_is_not_the_same_as_without_targets(write_file):
    path = write_file(
        "a.jsonl",
        VALID_ITEM,
        {"text": "none", "spans": []},
        {"text": "accepted", "answer": "accept"},
        {"data": {"text": "submitted"}, "annotations": [{"result": []}]},
        {"text": "never seen"},
        create_cake_item() | {"answer": "ignore"},
        {"data": {"text": "skipped"}, "annotations": [{"result": [], "was_cancelled": True}]},
    )
    labelled = read_labelled(path)
    assert [r.text for r in labelled.records] == ["Good tea", "none", "accepted", "submitted"]
    assert "unlabelled, skipped or rejected: 3" in str(*labelled.notes)


def test_unreviewed_predictions_are_not_labels(tmp_path):
    records = [Record("Good tea", (Target(5, 8, "positive"),))]
    write_records(tmp_path / "a.json", records, predicted=True)
    with pytest.raises(TbsaError, match="unlabelled"):
        read_labelled(tmp_path / "a.json")


def test_a_half_finished_sheet_needs_a_decision(write_file):
    path = write_file("a.csv", SHEET + "Hello,none,", *(f"Text {n},," for n in range(3)))
    with pytest.raises(TbsaError, match="3 of 5 texts have no target marked"):
        read_labelled(path)
    assert len(read_labelled(path, empty="skip").records) == 2
    assert len(read_labelled(path, empty="keep").records) == 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "too few usable"),
        (
            "a.jsonl",
            json.dumps(create_cake_item(label="ORG")) + '\n{"text": "Hi", "spans": []}',
            "'ORG'",
        ),
        ("a.json", '[{"text": "Good', "not JSON"),
        ("a.csv", "text,stars\nGood tea,5", "columns named text, target and polarity"),
        ("a.txt", "Good tea", "has no labels"),
        ("a.xml", "<sentences><sentence>", "as XML"),
        ("a.xml", '<!DOCTYPE s [<!ENTITY e SYSTEM "other.txt">]><s>&e;</s>', "never expanded"),
        ("a.spacy", "Good tea", "not a DocBin"),
        ("a.zip", "PK", "Unzip"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(write_file, name, content, message):
    with pytest.raises(TbsaError, match=message):
        read_labelled(write_file(name, content))


def test_convert_reports_problems_and_continues(write_file, tmp_path):
    source, output = (
        write_file("a.jsonl", VALID_ITEM, create_cake_item(label="FOOD")),
        tmp_path / "b.spacy",
    )
    result = CliRunner().invoke(app, ["convert", str(source), "-o", str(output)])
    assert "line 2: unknown label 'FOOD'" in result.stderr
    assert read_labelled(output).records == read_labelled(source).records


@pytest.mark.parametrize(("name", "message"), [("a.jsonl", "replace the input"), ("b.pdf", "end")])
def test_convert_refuses_a_bad_output(write_file, tmp_path, name, message):
    source = write_file("a.jsonl", VALID_ITEM)
    result = CliRunner().invoke(app, ["convert", str(source), "-o", str(tmp_path / name)])
    assert message in str(result.exception)
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [VALID_ITEM]


def test_convert_replaces_only_its_own_unedited_output(write_file, tmp_path):
    output = tmp_path / "b.jsonl"
    arguments = ["convert", str(write_file("a.jsonl", VALID_ITEM)), "-o", str(output)]
    assert [CliRunner().invoke(app, arguments).exit_code for _ in range(2)] == [0, 0]
    output.write_text("corrected labels")
    assert "--overwrite" in str(CliRunner().invoke(app, arguments).exception)
    assert output.read_text() == "corrected labels"
    assert CliRunner().invoke(app, [*arguments, "--overwrite"]).exit_code == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jsonl", ["--sheet", "Labels"]),
        ("a.jsonl", ["--header-row", "2"]),
        ("a.xml", ["--text-column", "review"]),
        ("a.jsonl", ["--to", "doccano"]),
        ("a.jsonl", ["--language", "de", "-o", "b.json"]),
    ],
)
def test_an_option_without_effect_is_refused(write_file, name, options):
    result = CliRunner().invoke(app, ["convert", str(write_file(name, VALID_ITEM)), *options])
    assert options[0] in str(result.exception)


def test_an_option_may_apply_to_only_one_of_the_files(write_file):
    paths = write_file("a.csv", "Title", SHEET), write_file("b.jsonl", create_cake_item())
    assert len(read_labelled(*paths, options=ReadOptions(header_row=2)).records) == 2


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("text,target,sentiment,label\nGood tea,tea,pos,neg", "'sentiment' and 'label'"),
        ("text,gold,model\nGood tea,{'tea': 'pos'},{'tea': 'neg'}", "'gold', 'model'"),
    ],
)
def test_two_plausible_label_columns_are_both_named(write_file, content, names):
    with pytest.raises(TbsaError, match=names):
        read_labelled(write_file("a.csv", content))
