"""`spacy_tbsa.analyze`, and upgrading earlier results."""

import pandas as pd
import pytest

import spacy_tbsa
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.inference import batch
from spacy_tbsa.inference.results import upgrade_results
from spacy_tbsa.inference.schema import RESULT_COLUMNS
from spacy_tbsa.pipelines import load_pipeline

POSITIVE, NEGATIVE = "The pizza was delicious.", "The waiter was rude."


def test_order_blanks_and_dtypes_are_kept():
    results = spacy_tbsa.analyze([POSITIVE, POSITIVE, None, NEGATIVE], "fast")
    assert results["row"].tolist() == [1, 2, 3, 4]
    assert spacy_tbsa.analyze(POSITIVE, "fast")["target"].tolist() == ["pizza"]
    assert list(spacy_tbsa.analyze([], "fast")) == [*RESULT_COLUMNS, "text"]
    frame = pd.DataFrame(
        {"score": pd.array([5, None], "Int8"), "review": [f"{POSITIVE} {NEGATIVE}", float("nan")]},
        index=pd.Index(["007", "008"], name="id"),
    )
    results = spacy_tbsa.analyze(frame, model="fast")
    assert results["id"].tolist() == ["007", "007", "008"]
    assert results["score_input"].dtype == "Int8"
    assert results["target"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("convert", [list, pd.Index])
def test_several_text_columns(mock_models, convert):
    frame = pd.DataFrame({"pros": [POSITIVE], "cons": ["Never again."]})
    results = spacy_tbsa.analyze(frame, "fast", text_column=convert(["cons", "pros"]))
    assert results[["column", "kind"]].to_numpy().tolist() == [
        ["cons", "opinion"],
        ["pros", "target"],
    ]


def test_the_function_and_the_command_agree_on_a_saved_pipeline(run_analyze, tmp_path):
    load_pipeline("fast").to_disk(tmp_path / "model")
    output = tmp_path / "out.parquet"
    run_analyze("-", "-o", output, model=tmp_path / "model", stdin=f"{POSITIVE}\n{NEGATIVE}")
    written = pd.read_parquet(output).drop(columns="problem")
    returned = spacy_tbsa.analyze([POSITIVE, NEGATIVE], model="fast").drop(columns="problem")
    pd.testing.assert_frame_equal(written, returned, check_dtype=False)


def test_the_vocabulary_of_a_pipeline_stops_growing(monkeypatch):
    nlp = load_pipeline("fast")
    nlp.add_pipe("sentencizer")
    spacy_tbsa.analyze([POSITIVE], nlp)
    monkeypatch.setattr(batch, "MAX_VOCABULARY_SIZE", 0)
    for _ in range(2):
        assert spacy_tbsa.analyze([NEGATIVE], nlp)["target"].tolist() == ["waiter"]
    assert "waiter" not in nlp.vocab.strings


def test_gpu_id_is_not_ignored_for_a_loaded_pipeline():
    with pytest.raises(TbsaError, match="gpu_id"):
        spacy_tbsa.analyze(POSITIVE, load_pipeline("fast"), gpu_id=0)


def test_upgrading_tells_the_inputs_columns_from_the_new_ones(mock_models):
    current = spacy_tbsa.analyze([POSITIVE, "Never again.", ""], "fast")
    reordered = upgrade_results(current[sorted(current, reverse=True)])
    pd.testing.assert_frame_equal(reordered, current)

    earlier = current.drop(index=1, columns=["kind", "language"]).assign(kind="app", language="de")
    upgraded = upgrade_results(earlier)[["kind", "language", "kind_input", "language_input"]]
    assert upgraded.to_numpy().tolist() == [["target", "", "app", "de"], ["", "", "app", "de"]]


def test_a_call_that_analyses_nothing_fails_unless_its_texts_are_blank(mock_models):
    with pytest.raises(TbsaError, match="Nothing was analysed; row 2: unreadable"):
        spacy_tbsa.analyze(["", {"text": POSITIVE}], "fast")
    assert spacy_tbsa.analyze(["", None], "fast")["row"].tolist() == [1, 2]
    assert spacy_tbsa.analyze([POSITIVE * 2000, POSITIVE], "fast")["row"].tolist() == [1, 2]
