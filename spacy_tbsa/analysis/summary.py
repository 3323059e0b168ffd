"""Counting findings by target or by topic."""

from collections.abc import Sequence
from datetime import date as Date

import numpy as np
import pandas as pd

from ..errors import TbsaError
from ..model.findings import POLARITIES
from ..tables import deduplicate_names
from .dataset import DEFAULT_PERIOD, LABELS, Results, load_dataset
from .definitions import OVERALL_TOPIC, DefinitionSource, index_definitions, load_definitions
from .impact import estimate_impact
from .targets import merge_targets
from .topics import group_findings

LEVELS = ("target", "topic")


def summarize(
    results: Results,
    *,
    level: str = "target",
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    period: str = DEFAULT_PERIOD,
    date_order: str | None = None,
    export_date: Date | str | None = None,
    rating: str | None = None,
    aliases: DefinitionSource | None = None,
    topics: DefinitionSource | None = None,
) -> pd.DataFrame:
    """Count what `analyze` found: a row per target or topic, the most mentioned first.

    Args:
        results: The DataFrame from `analyze`, or a results file.
        level: "target" counts named targets, with spellings merged that differ in case or number.
            "topic" counts all findings, in the topics of `assign_topics`.
        by: One or more columns of the reviews. There is then a row for each group as well, and a
            blank group is kept as a missing value.
        date: A column of dates. There is then a row for each period as well.
        period: "day", "week", "month", "quarter" or "year".
        date_order: "dmy", "mdy" or "ymd", for dates like 03/04/2026.
        export_date: The day from which dates like "3 weeks ago" count.
        rating: A column of ratings. It adds the cost of each row's complaints, in stars.
        aliases: A file, or a mapping such as `{"price": ["cost", "value"]}`, of targets to merge.
        topics: A topics file or mapping, as in `assign_topics`.
    """
    if level not in LEVELS:
        raise TbsaError(f"level must be {' or '.join(map(repr, LEVELS))}, not {level!r}.")
    if level == "target" and topics is not None:
        raise TbsaError("topics has no effect on a summary by target. Pass level='topic' too.")
    dataset = load_dataset(
        results,
        by=by,
        date=date,
        period=period,
        date_order=date_order,
        export_date=export_date,
        rating=rating,
    )
    if level == "topic":
        findings = group_findings(dataset.findings, topics=topics, aliases=aliases).findings
    else:
        findings = dataset.findings[dataset.findings["kind"] == "target"]
        alias_names = index_definitions(load_definitions(aliases))
        findings = findings.assign(target=merge_targets(findings["target"], alias_names))
    segments = dataset.groups
    if date is not None:
        names = deduplicate_names([*map(str, segments.columns)], reserved={"period"})
        segments = segments.set_axis(names, axis=1).assign(period=dataset.reviews["period"])
    summary = count_findings(findings, [level], segments)
    if rating is not None:
        summary = add_costs(summary, findings, level, dataset.reviews["rating"])
    if level == "target":
        shares = ["praise_share"] if rating is not None else ["praise_share", "complaint_share"]
        summary = summary.drop(columns=["requests", *shares])
    return insert_segments(summary, segments)


def count_findings(findings: pd.DataFrame, keys: list[str], segments: pd.DataFrame) -> pd.DataFrame:
    """Count `findings` by the columns `keys` and by segment, the most mentioned values first.

    Args:
        findings: Findings with `review` and `label`.
        keys: Columns of `findings`.
        segments: A row per review. Reviews with equal rows form a segment, which shares refer to.

    Returns:
        The `keys`, `segment` (the index of one of its reviews) and the counts.
    """
    columns = [column for _, column in segments.items()] or [np.zeros(len(segments))]
    codes = segments.groupby(columns, dropna=False, observed=True).ngroup().to_numpy()
    _, first_reviews, sizes = np.unique(codes, return_index=True, return_counts=True)
    findings = findings[[*keys, "review", "label"]].assign(segment=codes[findings["review"]])
    groups = findings.groupby([*keys, "segment"], observed=True)
    table = groups.size().index.to_frame(index=False)
    cells = pd.DataFrame(
        {"row": groups.ngroup(), "review": findings["review"], "label": findings["label"].cat.codes}
    )

    def count_labels(rows: pd.DataFrame) -> dict[str, np.ndarray]:
        return {
            label: np.bincount(rows["row"][rows["label"] == code], minlength=len(table))
            for code, label in enumerate(LABELS)
        }

    mentions, reviews = count_labels(cells), count_labels(cells.drop_duplicates())
    opinion_counts = pd.Series(sum(mentions[polarity] for polarity in POLARITIES))
    table = table.assign(
        mentions=groups.size().to_numpy(),
        reviews=groups["review"].nunique().to_numpy(),
        positive=mentions["positive"],
        neutral=mentions["neutral"],
        negative=mentions["negative"],
        net=(mentions["positive"] - mentions["negative"]) / opinion_counts,
        requests=mentions["request"],
        praise_share=reviews["positive"] / sizes[table["segment"]],
        complaint_share=reviews["negative"] / sizes[table["segment"]],
        segment=first_reviews[table["segment"]],
    )
    totals = table.groupby(keys, observed=True)["mentions"].transform("sum")
    return table.loc[totals.sort_values(ascending=False, kind="stable").index]


def add_costs(
    counts: pd.DataFrame, findings: pd.DataFrame, key: str, ratings: pd.Series
) -> pd.DataFrame:
    """Add to `counts` the cost of a complaint about each value of `key`, and `total_cost`.

    `total_cost` is the part of the mean rating that goes with those complaints.
    """
    if key == "topic":
        # General praise or blame restates the rating, and would absorb the other topics' costs.
        findings = findings[findings[key] != OVERALL_TOPIC]
    costs = estimate_impact(findings, key, ratings).reindex(counts[key]).set_axis(counts.index)
    return counts.join(costs).assign(total_cost=costs["cost"] * counts["complaint_share"])


def insert_segments(counts: pd.DataFrame, segments: pd.DataFrame) -> pd.DataFrame:
    """Replace the column `segment` of `counts` by the columns of `segments`."""
    index = list(counts.columns).index("segment")
    values = segments.iloc[counts["segment"]].reset_index(drop=True)
    counts = counts.drop(columns="segment").reset_index(drop=True)
    names = deduplicate_names([*map(str, segments.columns)], reserved=set(counts.columns))
    for offset, (name, (_, column)) in enumerate(zip(names, values.items(), strict=True)):
        is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
        plain = column.astype(object).infer_objects() if is_categorical else column
        counts.insert(index + offset, name, plain)
    return counts
