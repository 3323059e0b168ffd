"""The fine-tuning benchmark and the package's general text, on tiny data."""

import pytest
from scripts.benchmarks import adaptation
from scripts.data.assets import Assets
from scripts.data.datasets import load_split
from scripts.results import read_results

from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.pipelines import load_pipeline


@pytest.mark.parametrize(
    ("arguments", "results_name"), [((), "adaptation"), (("--search",), "adaptation_search")]
)
def test_a_run_is_recorded(run_command, monkeypatch, arguments, results_name):
    records = load_split(Assets("mirror"), "own", "train")
    splits = {"train": records[:12], "test": records[-4:]}
    monkeypatch.setattr(adaptation, "load_split", lambda _, __, split: splits[split])
    monkeypatch.setattr(adaptation, "load_pipeline", lambda *_: load_pipeline("fast"))
    monkeypatch.setattr(adaptation, "SAMPLE_SIZE", 3)
    monkeypatch.setattr(adaptation, "SEARCH_DEV_SIZE", 4)
    run_command("adaptation", *arguments, only="default/laptop14_xml/3/0")
    result = read_results(results_name)["default/laptop14_xml/3/0"]
    assert 0 < result["f"] <= 1
    assert {"printed_gain", "general_gain"} <= result.keys()


def test_replayed_and_measured_general_sentences_are_disjoint(project):
    adaptation.write_general_text(Assets("mirror"), project / "general")
    dev = {record.text for record in read_labelled(project / "general/dev/en.txt").records}
    replay = set((project / "general/replay/en.txt").read_text("utf-8").splitlines())
    assert dev and replay and dev.isdisjoint(replay)
