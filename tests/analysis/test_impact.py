import numpy as np
import pandas as pd
import pytest
from result_factory import create_empty, create_opinion, create_results, create_target

from spacy_tbsa import summarize
from spacy_tbsa.analysis.impact import estimate_impact
from spacy_tbsa.analysis.ratings import parse_ratings
from spacy_tbsa.errors import TbsaError

COSTS = {"battery": 1.5, "screen": 0.5, "price": 0.0}


def simulate_reviews(review_count, seed):
    """Price complaints cost nothing, but most come with a battery complaint."""
    generator = np.random.default_rng(seed)
    battery, screen = generator.random((2, review_count)) < [[0.15], [0.3]]
    price = generator.random(review_count) < np.where(battery, 0.7, 0.05)
    complaints = pd.DataFrame({"battery": battery, "screen": screen, "price": price})
    noise = generator.normal(0, np.where(battery, 1, 0.4))
    return complaints, 4.5 - complaints @ pd.Series(COSTS) + noise


@pytest.mark.parametrize("level", ["topic", "target"])
def test_planted_costs_are_recovered_after_adjusting_for_other_topics(level):
    complaints, ratings = simulate_reviews(2000, seed=0)
    rows = []
    for row, (flags, rating) in enumerate(zip(complaints.to_numpy(), ratings + 5, strict=True), 1):
        columns = {"row": row, "stars": round(rating, 1)}
        targets = complaints.columns[flags]
        rows += [create_target(target, "negative", "bad", **columns) for target in targets]
        # General blame follows from a low rating, and must not absorb the costs.
        rows.append(create_opinion("Awful", **columns) if rating < 8.5 else create_empty(**columns))
    summary = summarize(create_results(*rows), level=level, rating="stars").set_index(level)
    for name, cost in COSTS.items():
        assert summary.loc[name, "cost"] == pytest.approx(cost, abs=0.15)
        expected_total = cost * complaints[name].mean()
        assert summary.loc[name, "total_cost"] == pytest.approx(expected_total, abs=0.03)


def estimate_costs(complaints, ratings):
    reviews, topics = np.nonzero(complaints.to_numpy())
    findings = {"review": reviews, "topic": complaints.columns[topics], "label": "negative"}
    return estimate_impact(pd.DataFrame(findings), "topic", ratings)


def test_the_intervals_cover_the_planted_costs_at_their_nominal_rate():
    impact = pd.concat(estimate_costs(*simulate_reviews(150, seed)) for seed in range(100))
    costs = impact.index.map(COSTS)
    assert 0.92 <= ((impact["cost_low"] <= costs) & (costs <= impact["cost_high"])).mean() <= 0.99


def test_rare_and_inseparable_complaints_get_no_cost():
    complaints, ratings = simulate_reviews(200, seed=0)
    complaints = complaints.assign(charger=complaints["battery"], strap=complaints.index < 3)
    assert set(estimate_costs(complaints, ratings.mask(ratings.index > 180)).index) == {
        "screen",
        "price",
    }


@pytest.mark.parametrize(
    "cell",
    [
        *(4, 4.0, "4", " 4.0 ", "4,0", "4/5", "4 / 5", "4 stars", "4-star", "4★", "★★★★☆", "FOUR"),
        *("4.0 out of 5 stars", "Rated 4 out of 5", "4,0 von 5 Sternen", "5つ星のうち4.0"),
    ],
)
def test_ratings_are_read_as_people_store_them(cell):
    assert parse_ratings(pd.Series([cell], dtype=object)).tolist() == [4]


def test_scales_are_kept_or_converted_to_the_commonest():
    assert parse_ratings(pd.Series([0, 7, 10])).tolist() == [0, 7, 10]
    assert parse_ratings(pd.Series(["10", "80%", "４．５"])).tolist() == [10, 80, 4.5]
    assert parse_ratings(pd.Series(["4/5", "2/5", "6/10"])).tolist() == [4, 2, 3]


@pytest.mark.parametrize("cell", [None, "n/a", "-1", "4-May", "4/5/2026", "7/5", "20260314", "99"])
def test_other_cells_are_unrated(cell):
    assert parse_ratings(pd.Series([cell, *"12345"])).isna().tolist() == [True, *[False] * 5]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["North", "South", "4"], "does not hold ratings.*'North'"),
        ([None, None], "does not hold ratings"),
        (["4/5", "9"], "mixes rating scales: '9'"),
        (["4/5", "8/10", "3"], "mixes rating scales: '3'"),
    ],
)
def test_a_column_that_is_not_one_scale_of_ratings_is_refused(cells, message):
    with pytest.raises(TbsaError, match=message):
        parse_ratings(pd.Series(cells, name="stars"))
