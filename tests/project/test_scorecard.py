from pathlib import Path

import pytest
from scripts.benchmarks import metrics
from scripts.benchmarks.scorecard import predict_records
from scripts.data.assets import Assets
from scripts.data.datasets import read_corpus

from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.model.findings import Finding, Findings

ASSETS = Assets("no-such-directory", Path(__file__).parents[2])


@pytest.mark.parametrize("pattern", ["behaviour/*.txt", "behaviour/complete/*.txt"])
def test_bundled_models_keep_their_behaviour(bundled, pattern):
    predictions = predict_records(bundled, read_corpus(ASSETS, pattern))
    assert metrics.compute_behaviour_accuracy(predictions) > 0.8


def test_cross_domain_f1_leaves_out_what_the_sets_disagree_on():
    record = parse_markup("[fan|-] [cord|0] [keys|+] my Laptop")
    pairs = [(record, [(0, 3, "negative"), (4, 8, "neutral"), (14, 23, "positive")])]
    assert metrics.compute_cross_domain_f1({"laptop14_xml": pairs}) == pytest.approx(2 / 3)
    assert metrics.compute_cross_domain_f1({"dmaste_pet": pairs}) == pytest.approx(1 / 2)


def test_opinions_match_by_overlap_and_requests_by_sentence():
    record = parse_markup("{Too slow|-}. Nice [fan|+|Nice]. Please {fix it|r} now.")
    opinions = [Finding(4, 8, "negative", 0.9), Finding(10, 14, "positive", 0.9)]
    predictions = [(record, Findings([], opinions, [Finding(20, 26, "request", 0.9)]))]
    assert metrics.compute_opinion_f1(predictions) == metrics.compute_request_f1(predictions) == 1
    assert metrics.compute_opinion_f1(predictions, without_target=True) == pytest.approx(2 / 3)
    assert metrics.compute_calibration_error(predictions, "opinions") == pytest.approx(0.1)
