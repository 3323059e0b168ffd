"""Fine-tuning, evaluating and selecting with the bundled models."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
import spacy
from typer.testing import CliRunner

from spacy_tbsa.cli import app
from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.corpus.writing import write_records
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.pipelines import load_pipeline
from spacy_tbsa.tuning.error_analysis import find_errors
from spacy_tbsa.tuning.evaluation import evaluate, list_spans, predict_records
from spacy_tbsa.tuning.selection import select_uncertain
from spacy_tbsa.tuning.splitting import split_dev
from spacy_tbsa.tuning.training import Recipe, fine_tune, train_pipeline

EXAMPLES = Path(__file__).parents[2] / "examples"
LABELLED = EXAMPLES / "labelled.jsonl"
RECORDS = read_labelled(LABELLED).records
TRAIN, DEV = split_dev(RECORDS)
# A convention that no bundled model follows: every company is a neutral target.
HEADLINES = [
    parse_markup(f"[{company}|0] {event}")
    for company in ("Acme", "Borealis", "Corvid", "Dunmore", "Elkhart", "Fenwick")
    for event in ("to meet on Monday", "files its accounts", "names a director", "moves to Leeds")
]
FOREIGN = [
    parse_markup(line, complete=True)
    for line in (
        "La [habitación|+|limpia] estaba muy limpia y llegamos por la tarde.",
        "Das [Frühstück|-|kalt] war leider jeden Morgen kalt.",
        "这家酒店的[早餐|+|很好吃]很好吃。请{增加停车位|r}。",
        "このホテルの[部屋|-|狭かった]はとても狭かったです。",
    )
]


def run_command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def write_labels(path, records):
    write_records(path, records)
    return path


def invert_polarities(record):
    opposite = {"positive": "negative", "negative": "positive", "neutral": "neutral"}
    targets = [replace(target, polarity=opposite[target.polarity]) for target in record.targets]
    return replace(record, targets=tuple(targets))


def predict_targets(nlp, records):
    return [record.targets for record in predict_records(nlp, [r.text for r in records])]


@pytest.fixture(scope="module")
def fast():
    return load_pipeline("fast")


@pytest.fixture(scope="module")
def training_run(tmp_path_factory):
    """The output directory and the standard output of `train` on `HEADLINES`."""
    directory = tmp_path_factory.mktemp("models")
    data = write_labels(directory / "headlines.jsonl", HEADLINES)
    result = run_command("train", data, "-o", directory / "model", "--model", "fast")
    return directory / "model", result.stdout


@pytest.fixture(scope="module")
def tuned(training_run):
    return spacy.load(training_run[0])


def test_train_cross_validates_and_reports_general_text(training_run, tuned, fast):
    title, before, _, change, general_title, *_ = training_run[1].splitlines()
    assert f"24 texts, by {Recipe().fold_count}-fold cross-validation" in title
    assert before.endswith(evaluate(fast, HEADLINES).estimate().format())
    assert "+" in change
    assert "general text" in general_title
    assert evaluate(tuned, HEADLINES).scores["f"] > evaluate(fast, HEADLINES).scores["f"]
    assert tuned.config == fast.config


def test_training_on_targets_keeps_the_opinions(tuned, fast):
    def predict_opinions(nlp):
        records = predict_records(nlp, [record.text for record in RECORDS])
        return {(r.text, span) for r in records for span in list_spans(r, "opinions")}

    expected = predict_opinions(fast)
    assert len(predict_opinions(tuned) & expected) >= 0.7 * len(expected) > 0


def test_weights_that_are_worse_on_dev_are_never_saved_by_default(tmp_path, fast):
    noisy = write_labels(tmp_path / "noisy.jsonl", [*map(invert_polarities, TRAIN[:16])])
    dev = write_labels(tmp_path / "dev.jsonl", TRAIN[16:])
    arguments = ["train", noisy, "--dev", dev, "-o", tmp_path / "model", "--model", "fast"]
    assert "starting ones are saved" in run_command(*arguments).stderr
    assert predict_targets(spacy.load(tmp_path / "model"), RECORDS) == predict_targets(
        fast, RECORDS
    )
    with pytest.raises(TbsaError, match=r"lowered the dev F1 .* is unchanged"):
        run_command(*arguments, "--overwrite")
    run_command(*arguments, "--overwrite", "--keep-worse")
    assert predict_targets(spacy.load(tmp_path / "model"), RECORDS) != predict_targets(
        fast, RECORDS
    )


def test_weights_that_ruin_general_text_are_discarded_without_dev_texts(fast):
    recipe = Recipe(learn_rate=0.02, replay_ratio=0, epochs=4)
    with pytest.warns(UserWarning, match="general text"):
        nlp = fine_tune([*map(invert_polarities, TRAIN)], model="fast", recipe=recipe)
    assert predict_targets(nlp, RECORDS) == predict_targets(fast, RECORDS)


def test_each_fold_is_scored_by_a_run_that_did_not_train_on_it(monkeypatch):
    nlp, batches = load_pipeline("fast"), []
    monkeypatch.setattr(nlp, "update", lambda batch, **_: batches.append({eg.text for eg in batch}))
    recipe = Recipe(epochs=1, replay_ratio=0, swap_share=0, fold_count=4)
    result = train_pipeline(RECORDS[:8], model=nlp, recipe=recipe)
    texts = [record.text for record in result.dev.after.gold]
    folds = [{*texts[i : i + 2]} for i in (0, 2, 4, 6)]
    assert [{*texts} - batch for batch in batches] == [*folds, set()]


def test_a_larger_transformer_gets_a_lower_rate():
    factors = [Recipe().compute_transformer_factor(count) for count in (10**6, 10**7, 52 * 10**6)]
    assert factors == pytest.approx([0.1, 0.1, 0.05])


def test_the_seed_decides_the_weights_and_the_dev_texts_do_not():
    def train_weights(train, dev, seed):
        recipe = Recipe(epochs=1, swap_share=0.5)
        result = train_pipeline(train, dev, "fast", seed, recipe=recipe, keep_worse=True)
        return result.nlp.get_pipe("span_tbsa").to_bytes()

    expected = train_weights(TRAIN[:10], [], 1)
    same, reseeded = train_weights(TRAIN[:10] + DEV, DEV, 1), train_weights(TRAIN[:10], [], 2)
    assert (same == expected, reseeded == expected) == (True, False)


def test_other_components_and_another_key_are_kept():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("span_tbsa", name="mine", config={"weights": "fast", "spans_key": "aspects"})
    train_pipeline(TRAIN[:4], DEV, nlp, recipe=Recipe(epochs=1), keep_worse=True)
    assert nlp.pipe_names == ["sentencizer", "mine"]
    assert nlp.meta["performance"]["spans_aspects_f"] > 0


def test_dev_and_dev_share_exclude_each_other(tmp_path):
    with pytest.raises(TbsaError, match="not both"):
        run_command("train", LABELLED, "-o", tmp_path, "--dev", LABELLED, "--dev-share", 0.5)


def test_evaluate_writes_errors_and_warns_of_training_texts(training_run, tuned, tmp_path):
    records = [*RECORDS, *HEADLINES[:3], parse_markup("{Awful|-}. Please {add a bell|r}.")]
    data, errors = write_labels(tmp_path / "a.jsonl", records), tmp_path / "errors.csv"
    result = run_command("evaluate", data, "--model", training_run[0], "--errors", errors)
    expected = evaluate(tuned, records)
    assert expected.estimate().format() in result.stdout
    assert f"Opinion overlap F1 {expected.estimate('opinions_f').format()}" in result.stdout
    assert f"Request overlap F1 {expected.estimate('requests_f').format()}" in result.stdout
    assert "learned from 3 of these texts" in result.stderr
    with errors.open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["kind"], row["text"]) for row in csv.DictReader(file)]
    assert rows == [(error.kind, error.text) for error in find_errors(expected)]


@pytest.mark.parametrize(
    "arguments", [("evaluate", LABELLED, "--errors"), ("select", EXAMPLES / "reviews.txt", "-o")]
)
def test_a_file_of_the_users_is_not_overwritten(tmp_path, arguments):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(TbsaError, match="--overwrite"):
        run_command(*arguments, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "mine"


def test_an_errors_file_is_replaced_where_there_are_no_records(tmp_path, monkeypatch):
    errors = tmp_path / "errors.csv"
    errors.write_text("kind,gold,gold_polarity,predicted,predicted_polarity,start,text\n")
    for container in ("first", "second"):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / container))
        result = run_command("evaluate", LABELLED, "--model", "fast", "--errors", errors)
        assert f"Wrote {errors}" in result.stderr
    assert len([*tmp_path.glob("errors.csv.*.bak")]) == 2


def test_select_reads_a_directory_that_holds_its_earlier_output(tmp_path):
    (tmp_path / "a.csv").write_text("What went well?\nThe pizza was delicious.\n")
    arguments = ["--model", "fast", "--text-column", "What went well?", "-o", tmp_path / "b.jsonl"]
    for _ in range(2):
        assert "of 1 sentences" in run_command("select", tmp_path, *arguments).stderr


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.jsonl", []), ("a.jsonl", ["--to", "doccano", "--opinions", "--requests"]), ("a.xlsx", [])],
)
def test_selected_sentences_read_back_with_the_models_labels(tmp_path, fast, name, options):
    output = tmp_path / name
    run_command(
        "select", EXAMPLES / "reviews.csv", "-o", output, "-n", 5, "--model", "fast", *options
    )
    records = read_labelled(output, empty="keep").records
    assert len(records) == 5
    for record, expected in zip(
        records, predict_records(fast, [r.text for r in records]), strict=True
    ):
        assert list_spans(record, "targets") == list_spans(expected, "targets")
        assert record.opinions == (expected.opinions if options else None)
        assert record.requests == (expected.requests if options else None)


def test_select_excludes_an_earlier_selection_that_is_not_labelled_yet(tmp_path):
    arguments = ["select", EXAMPLES / "reviews.csv", "-n", 3, "--model", "fast", "-o"]
    run_command(*arguments, tmp_path / "a.json")
    result = run_command(*arguments, tmp_path / "b.json", "--exclude", tmp_path / "a.json")
    assert "already labelled" in result.stderr


def test_uncertain_sentences_come_first(fast):
    texts = ["The food was delicious.", *(record.text for record in RECORDS)]
    selected = {record.text for record in select_uncertain(fast, texts, 10).records}
    assert len(selected) == 10
    assert texts[0] not in selected


def test_labelled_repeated_and_foreign_sentences_are_skipped(tuned):
    texts = [
        HEADLINES[0].text,
        "Dr. Rao was kind. The wait was long.",
        "THE WAIT WAS LONG",
        "Die Bedienung war sehr freundlich und das Essen schmeckte ausgezeichnet.",
        "Parking is dear.",
    ]
    selection = select_uncertain(tuned, texts, 10, exclude=["Parking is dear."])
    assert {r.text for r in selection.records} == {"Dr. Rao was kind.", "The wait was long."}
    assert selection.skipped.total() == 4


def test_an_english_model_refuses_foreign_labels(fast):
    with pytest.raises(TbsaError, match="--model multilingual"):
        evaluate(fast, FOREIGN)
    with pytest.raises(TbsaError, match="--model multilingual"):
        fine_tune(FOREIGN, model="fast")


def test_foreign_texts_get_the_multilingual_model_in_each_command(tmp_path):
    data, model = write_labels(tmp_path / "a.jsonl", FOREIGN), tmp_path / "model"
    assert "Model: multilingual" in run_command("evaluate", data).stderr
    run_command("train", data, "-o", model, "--epochs", 1, "--dev-share", 0)
    assert spacy.load(model).lang == "xx"
    run_command("select", data, "-o", tmp_path / "next.jsonl", "--text-column", "text")
    assert len(read_labelled(tmp_path / "next.jsonl").records) == 5
