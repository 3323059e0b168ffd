"""What changed over time, and where groups differ, with false discoveries controlled.

A series is the share of reviews with a complaint, praise or request in one topic, or with one
wording of it. Each test is Fisher's exact test, and Benjamini and Hochberg's procedure is applied
to all the tests of one list.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from .definitions import RESERVED_TOPICS
from .indicators import build_indicators
from .topics.wordings import GENERAL_WORDING

FALSE_DISCOVERY_RATE = 0.05
MIN_REVIEW_COUNT = 5
# In a large file, a smaller ratio of two shares is significant and still of no interest.
MIN_RATIO = 1.2
MAX_SERIES_COUNT = 2000
MAX_SPLIT_COUNT = 16
MAX_GROUP_COUNT = 500


def find_changes(findings: pd.DataFrame, periods: pd.Series) -> pd.DataFrame:
    """Return the series whose share of reviews changed, the clearest first.

    Each series is tested at the split between earlier and later periods where it differs most,
    and its p-value is multiplied by the number of splits that were tried.

    Args:
        findings: Findings with `review`, `topic`, `label` and `wording`.
        periods: The period of each review, or NaT.

    Returns:
        The columns of `find_differences`, with `change` (new, rising or falling) and `since`
        instead of `group`. `share` is from `since` on, and `base_share` is before it.
    """
    codes, distinct = pd.factorize(periods, sort=True)
    series, counts, sizes = _count_reviews(findings, codes, len(distinct))
    splits = _choose_splits(len(distinct))
    later_counts = counts[:, ::-1].cumsum(axis=1)[:, ::-1][:, splits]
    later_sizes = sizes[::-1].cumsum()[::-1][splits]
    totals = counts.sum(axis=1)
    z_scores = _compute_z_scores(later_counts, later_sizes, totals[:, None], sizes.sum())
    rows = np.arange(len(series) if len(splits) else 0)
    best = np.abs(z_scores).argmax(axis=1) if len(splits) else rows
    tests = series.iloc[rows].assign(
        since=distinct[splits[best]],
        count=later_counts[rows, best],
        size=later_sizes[best],
        total=totals[rows],
    )
    changes = _select_discoveries(tests, sizes.sum(), len(splits))
    directions = np.where(changes["share"] > changes["base_share"], "rising", "falling")
    changes.insert(0, "change", np.where(changes["base_count"] == 0, "new", directions))
    return changes


def find_differences(findings: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Return the series whose share in a group differs from that in the other groups together.

    Args:
        findings: As in `find_changes`.
        groups: The group of each review, as a categorical. A missing one takes no part.

    Returns:
        `topic`, `label`, `wording` (empty for the whole topic), `group`, the `count` and `share`
        of its `size` reviews, `base_count` and `base_share` for the others, and `q_value`.
    """
    group_sizes = groups.value_counts(sort=False).to_numpy()
    tested = np.argsort(-group_sizes, kind="stable")[:MAX_GROUP_COUNT]
    tested = tested[group_sizes[tested] >= MIN_REVIEW_COUNT]
    # The groups that are not tested share one more column, as part of the others.
    codes = pd.Index(tested).get_indexer(groups.cat.codes) % (len(tested) + 1)
    codes[groups.isna()] = -1
    series, counts, sizes = _count_reviews(findings, codes, len(tested) + 1)
    rows, columns = np.indices((len(series), len(tested))).reshape(2, -1)
    tests = series.iloc[rows].assign(
        group=groups.cat.categories[tested[columns]],
        count=counts[rows, columns],
        size=sizes[columns],
        total=counts.sum(axis=1)[rows],
    )
    differences = _select_discoveries(tests, sizes.sum(), 1)
    if len(tested) == 2 and not sizes[-1]:  # each difference would be listed from both sides
        return differences[differences["share"] > differences["base_share"]].reset_index(drop=True)
    return differences


def _count_reviews(
    findings: pd.DataFrame, codes: np.ndarray, code_count: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return the series, their review counts for each of `codes`, and each code's size."""
    findings = findings.loc[findings["label"] != "neutral", ["review", "topic", "label", "wording"]]
    is_specific = ~findings["wording"].isin(["", GENERAL_WORDING])
    both_levels = pd.concat([findings.assign(wording=""), findings[is_specific]])
    series, indicators = build_indicators(both_levels, ["topic", "label", "wording"], len(codes))
    totals = pd.Series(indicators.T @ (codes >= 0))
    is_topic = series["wording"] == ""
    topic_totals = totals.where(is_topic).ffill()
    # A wording that makes up its whole topic would repeat the topic's test.
    is_testable = (totals >= MIN_REVIEW_COUNT) & (is_topic | (totals < topic_totals))
    chosen = totals[is_testable].nlargest(MAX_SERIES_COUNT).index.to_numpy()
    reviews = np.flatnonzero(codes >= 0)
    membership = sparse.csr_array(
        (np.ones(len(reviews)), (reviews, codes[reviews])), shape=(len(codes), code_count)
    )
    counts = (indicators[:, chosen].T @ membership).toarray().astype(int)
    return series.iloc[chosen], counts, np.bincount(codes[reviews], minlength=code_count)


def _choose_splits(period_count: int) -> np.ndarray:
    """Return indices of first later periods: all, or evenly spaced ones and more recent ones."""
    if period_count <= MAX_SPLIT_COUNT + 1:
        return np.arange(1, period_count)
    even = np.linspace(1, period_count - 1, MAX_SPLIT_COUNT // 2 + 1)
    recent = period_count - np.geomspace(1, period_count - 1, MAX_SPLIT_COUNT // 2 + 1)
    return np.unique(np.concatenate([even, recent]).round().astype(int))


def _compute_z_scores(
    counts: np.ndarray, sizes: np.ndarray, totals: np.ndarray, review_count: int
) -> np.ndarray:
    shares = totals / max(review_count, 1)
    variances = sizes * shares * (1 - shares) * (1 - sizes / max(review_count, 1))
    return (counts - sizes * shares) / np.sqrt(np.maximum(variances, 1e-12))


def _select_discoveries(tests: pd.DataFrame, review_count: int, trial_count: int) -> pd.DataFrame:
    counts, sizes, totals = (tests[name].to_numpy() for name in ("count", "size", "total"))
    z_scores = _compute_z_scores(counts, sizes, totals, review_count)
    # The exact test is slow, and cannot be significant this close to the expected count.
    p_values = np.ones(len(tests))
    for is_tail, compute_tail, offset in (
        (z_scores > 1.5, stats.hypergeom.sf, 1),
        (z_scores < -1.5, stats.hypergeom.cdf, 0),
    ):
        tail = compute_tail(counts[is_tail] - offset, review_count, totals[is_tail], sizes[is_tail])
        p_values[is_tail] = np.minimum(2 * trial_count * tail, 1)
    tests = tests.drop(columns="total").assign(
        share=counts / sizes,
        base_count=totals - counts,
        base_share=(totals - counts) / np.maximum(review_count - sizes, 1),
        q_value=stats.false_discovery_control(p_values) if len(tests) else p_values,
    )
    shares = tests[["share", "base_share"]]
    is_large = shares.max(axis=1) >= MIN_RATIO * shares.min(axis=1)
    order = np.lexsort((-np.abs(z_scores), tests["topic"].isin(RESERVED_TOPICS)))
    is_discovery = (is_large & (tests["q_value"] <= FALSE_DISCOVERY_RATE)).to_numpy()
    return tests.iloc[order[is_discovery[order]]].reset_index(drop=True)
