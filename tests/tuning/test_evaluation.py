"""Scores, intervals and errors by kind, none of which needs a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.corpus.records import Opinion, Record, Target
from spacy_tbsa.tuning.error_analysis import find_errors
from spacy_tbsa.tuning.evaluation import Evaluation

TEA = parse_markup("[tea|+]")
RECORDS = st.lists(
    st.builds(
        Target, st.integers(0, 3), st.integers(4, 6), st.sampled_from(["positive", "neutral"])
    ),
    max_size=3,
    unique_by=lambda target: (target.start, target.end),
).map(lambda targets: Record("abcdef", tuple(targets)))


def create_evaluation(correct_count, size=100):
    return Evaluation(
        [TEA] * size, [TEA] * correct_count + [Record("tea")] * (size - correct_count)
    )


def test_the_interval_is_that_of_a_known_distribution():
    # Recall is binomial here: 0.5, with a standard error of 0.05.
    assert create_evaluation(50).estimate("r") == pytest.approx((0.5, 0.4, 0.6), abs=0.015)


def test_a_gain_is_paired():
    before, after = create_evaluation(50), create_evaluation(58)
    assert after.estimate().low < before.estimate().high
    assert after.estimate_gain(before).low > 0
    assert before.estimate_gain(before) == (0, 0, 0)


@given(st.lists(st.tuples(RECORDS, RECORDS), min_size=1, max_size=4))
def test_estimates_equal_the_scorers_and_errors_account_for_the_rest(pairs):
    evaluation = Evaluation(*zip(*pairs, strict=True))
    for measure in ("f", "p", "r", "extraction_f", "polarity_acc"):
        assert evaluation.estimate(measure).value == pytest.approx(evaluation.scores[measure])
    errors = find_errors(evaluation)
    missed_count = sum(len({*gold.targets} - {*other.targets}) for gold, other in pairs)
    spurious_count = sum(len({*other.targets} - {*gold.targets}) for gold, other in pairs)
    assert sum(bool(error.gold) for error in errors) == missed_count
    assert sum(bool(error.predicted) for error in errors) == spurious_count


def test_errors_by_kind():
    gold = parse_markup("[tea|+] [fruit cake|-] [jam|-] cup")
    predicted = parse_markup("[tea|-] fruit [cake|-] jam [cup|0]")
    assert [
        (e.kind, e.gold, e.predicted) for e in find_errors(Evaluation([gold], [predicted]))
    ] == [
        ("missed", "jam", ""),
        ("spurious", "", "cup"),
        ("wrong boundary", "fruit cake", "cake"),
        ("wrong polarity", "tea", "tea"),
    ]


def test_opinions_and_requests_match_by_overlap_where_they_are_labelled():
    gold = [parse_markup("{Works great|+}. {Too loud|-}. {Add a timer|r}."), Record("Fine")]
    predicted = [
        parse_markup("Works {great|+}. {Too loud|+}. Add {a timer|r}."),
        Record("Fine", opinions=(Opinion(0, 4, "positive"),), requests=((0, 4),)),
    ]
    evaluation = Evaluation(gold, predicted)
    assert evaluation.kinds == ["opinions", "requests"]
    assert evaluation.estimate("opinions_f").value == 0.5
    assert evaluation.estimate("requests_f").value == 1
    assert [(e.finding, e.kind) for e in find_errors(evaluation)] == [("opinion", "wrong polarity")]
