import numpy as np
import pandas as pd
import pytest

from spacy_tbsa.analysis.changes import find_changes, find_differences

REVIEW_COUNT = 2400
MONTHS = pd.Series(pd.period_range("2026-01", periods=12, freq="M").repeat(REVIEW_COUNT // 12))
IS_LATE = (pd.Period("2026-10") <= MONTHS).to_numpy()


def simulate_findings(**rates):
    """Return complaints at each topic's rate, beside twelve topics at constant rates."""
    generator = np.random.default_rng(0)
    rates |= {f"constant {index}": 0.02 * index for index in range(1, 13)}
    findings = pd.DataFrame(
        {"review": review, "topic": topic, "label": "negative"}
        for topic, rate in rates.items()
        for review in np.flatnonzero(generator.random(REVIEW_COUNT) < rate)
    )
    return findings.assign(wording=generator.choice(["slow", "broken"], len(findings)))


def test_planted_changes_are_found_with_their_direction_and_start():
    findings = simulate_findings(
        login=np.where(IS_LATE, 0.15, 0.04),
        price=np.where(IS_LATE, 0.03, 0.15),
        ads=np.where(IS_LATE, 0.03, 0),
    )
    changes = find_changes(findings, MONTHS).query("wording == ''").set_index("topic")
    assert changes["change"].to_dict() == {"login": "rising", "price": "falling", "ads": "new"}
    assert set(changes["since"].astype(str)) == {"2026-10"}
    assert changes.loc["login", "share"] == pytest.approx(0.15, abs=0.03)
    assert changes.loc["login", "base_share"] == pytest.approx(0.04, abs=0.01)


def test_a_new_wording_is_found_inside_a_steady_topic():
    findings = simulate_findings(app=0.3)
    is_new = (findings["topic"] == "app") & IS_LATE[findings["review"]] & (findings.index % 8 == 0)
    findings.loc[is_new, "wording"] = "freezes"
    changes = find_changes(findings, MONTHS)
    assert changes[["change", "wording"]].to_numpy().tolist() == [["new", "freezes"]]


def test_more_reviews_at_the_same_share_are_no_change():
    months = MONTHS.where(np.arange(REVIEW_COUNT) < 600, pd.Period("2026-12"))
    assert find_changes(simulate_findings(), months).empty


def test_shuffled_dates_and_groups_rarely_give_a_result():
    findings = simulate_findings(login=np.where(IS_LATE, 0.15, 0.04))
    shuffles = [MONTHS.sample(frac=1, random_state=seed, ignore_index=True) for seed in range(60)]
    assert np.mean([find_changes(findings, months).empty for months in shuffles]) >= 0.95
    groups = (months.astype(str).astype("category") for months in shuffles)
    assert np.mean([find_differences(findings, group).empty for group in groups]) >= 0.95


def test_a_rise_in_the_last_of_many_periods_is_found():
    weeks = pd.Series(pd.period_range("2025-01-06", periods=60, freq="W").repeat(40))
    findings = simulate_findings(login=np.where(weeks == weeks.max(), 0.5, 0.03))
    first = find_changes(findings, weeks).iloc[0]
    assert (first["topic"], first["since"]) == ("login", weeks.max())


@pytest.mark.parametrize("month", ["2026-01", None])
def test_one_period_or_none_gives_no_change(month):
    months = pd.Series([month] * REVIEW_COUNT, dtype="period[M]")
    assert find_changes(simulate_findings(), months).empty


@pytest.mark.parametrize("group_count", [2, 10])
def test_a_planted_difference_between_groups_is_listed_once(group_count):
    groups = pd.Series(np.arange(REVIEW_COUNT) % group_count).astype("category")
    findings = simulate_findings(login=np.where(groups == 1, 0.15, 0.04))
    differences = find_differences(findings, groups).query("wording == ''")
    assert differences[["topic", "group"]].to_numpy().tolist() == [["login", 1]]
