import pytest
import spacy
from spacy.training import Example
from support import create_examples

from spacy_tbsa.scoring import score_examples


def compute_scores(gold, predicted):
    reference, prediction = create_examples(spacy.blank("en"), [gold, predicted])
    scores = score_examples([Example(prediction.y, reference.y)])
    return {name.removeprefix("spans_targets_"): value for name, value in scores.items()}


def test_the_same_word_twice_is_two_targets():
    scores = compute_scores("[soup|+] and [soup|+]", "[soup|+] and soup")
    assert (scores["p"], scores["r"]) == (1.0, 0.5)


def test_subtasks_and_polarities():
    scores = compute_scores("[a|+] [b|-] [c d|0] e", "[a|+] [b|+] [c|0] d [e|-]")
    assert (scores["p"], scores["r"]) == pytest.approx((1 / 4, 1 / 3))
    assert scores["extraction_f"] == pytest.approx(4 / 7)
    assert scores["polarity_acc"] == 0.5
    assert scores["per_type"]["positive"] == pytest.approx({"p": 0.5, "r": 1.0, "f": 2 / 3})


def test_unlabelled_references_give_no_score():
    doc = spacy.blank("en")("soup")
    assert score_examples([Example(doc, doc.copy())])["spans_targets_f"] is None
