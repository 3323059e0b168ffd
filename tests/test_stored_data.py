"""Pipelines and results files of earlier releases open with the same result."""

import json
from pathlib import Path

import pytest
import spacy

import spacy_tbsa

RELEASE_DIRECTORY = Path(__file__).parent / "fixtures/0.1.0"
PREDICTIONS = json.loads((RELEASE_DIRECTORY / "predictions.json").read_bytes())
RESULTS_PATHS = sorted((RELEASE_DIRECTORY / "results").iterdir())
SUMMARY_OPTIONS = {"overall": {}, "by_product_and_month": {"by": "product", "date": "date"}}


def describe_target(span):
    opinion = span._.opinion
    offsets = None if opinion is None else [opinion.start_char, opinion.end_char]
    score = pytest.approx(span._.score, abs=1e-3)
    return [span.start_char, span.end_char, span._.polarity, score, offsets]


def predict_targets(nlp):
    docs = list(nlp.pipe(PREDICTIONS["texts"]))
    return [[describe_target(span) for span in doc.spans["targets"]] for doc in docs]


@pytest.mark.parametrize("name", PREDICTIONS["targets"])
def test_saved_pipeline_predicts_the_same_targets_before_and_after_saving_again(name, tmp_path):
    nlp = spacy.load(RELEASE_DIRECTORY / "pipelines" / name)
    assert predict_targets(nlp) == PREDICTIONS["targets"][name]
    nlp.to_disk(tmp_path)
    assert predict_targets(spacy.load(tmp_path)) == PREDICTIONS["targets"][name]


@pytest.mark.parametrize("summary_name", SUMMARY_OPTIONS)
@pytest.mark.parametrize("path", RESULTS_PATHS, ids=lambda path: path.name)
def test_results_file_gives_the_same_summary(path, summary_name):
    expected = (RELEASE_DIRECTORY / f"summary_{summary_name}.csv").read_text("utf8")
    columns = expected.splitlines()[0].split(",")
    summary = spacy_tbsa.summarize(path, **SUMMARY_OPTIONS[summary_name])
    assert summary[columns].to_csv(index=False, lineterminator="\n") == expected


def test_input_column_with_a_name_reserved_later_can_still_group_a_summary():
    summary = spacy_tbsa.summarize(
        RELEASE_DIRECTORY / "results/reserved_column_names.csv", by="kind"
    )
    assert summary.groupby("kind")["mentions"].sum().to_dict() == {"gift": 5, "own": 3}
