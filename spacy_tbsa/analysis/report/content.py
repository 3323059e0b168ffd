"""What a report says, for the page and the workbook alike."""

from dataclasses import dataclass

import pandas as pd

from ...errors import TbsaError
from ..changes import find_changes, find_differences
from ..dataset import Dataset
from ..definitions import RESERVED_TOPICS, Definitions, DefinitionSource
from ..summary import add_costs, count_findings
from ..topics import group_findings

BLANK_GROUP = "(blank)"
UNDATED = "(no date)"


@dataclass(frozen=True)
class Report:
    """The content of a report.

    Attributes:
        title: The heading.
        dataset: The reviews.
        findings: The findings, in the order of their reviews, with the columns of a `Grouping`.
        definitions: The topics' definitions.
        topics: The counts of each topic, and its costs if there are ratings, in the order to fix.
        changes: The result of `find_changes`, or None without dates.
        differences: The result of `find_differences` for each `by` column.
        totals: A line that counts the reviews, findings and topics.
        warnings: What was left out, and from where.
    """

    title: str
    dataset: Dataset
    findings: pd.DataFrame
    definitions: Definitions
    topics: pd.DataFrame
    changes: pd.DataFrame | None
    differences: dict[str, pd.DataFrame]
    totals: str
    warnings: list[str]


def build_report(
    dataset: Dataset,
    *,
    title: str,
    topics: DefinitionSource | None,
    aliases: DefinitionSource | None,
) -> Report:
    """Analyse `dataset`. `title`, `topics` and `aliases` are as in `write_report`."""
    reviews = dataset.reviews
    if reviews.empty:
        raise TbsaError(
            f"The results hold no analysed review, and {dataset.skipped_count:,} with a problem."
        )
    findings, definitions = group_findings(dataset.findings, topics=topics, aliases=aliases)
    findings = findings.sort_values("review", kind="stable")
    counts = count_findings(findings, ["topic"], reviews[[]]).drop(columns="segment")
    if "rating" in reviews:
        counts = add_costs(counts, findings, "topic", reviews["rating"])
    ranking = [name for name in ("total_cost", "complaint_share") if name in counts]
    counts = counts.sort_values(ranking, ascending=False, kind="stable")
    counts = counts.sort_values(
        "topic", key=lambda names: names.isin(RESERVED_TOPICS), kind="stable"
    )
    totals = (
        f"{_format_count(len(reviews), 'review')}, {_format_count(len(findings), 'finding')} in "
        f"{_format_count(len(counts), 'topic')}"
    )
    return Report(
        title=title,
        dataset=dataset,
        findings=findings,
        definitions=definitions,
        topics=counts,
        changes=find_changes(findings, reviews["period"]) if "period" in reviews else None,
        differences={
            str(name): find_differences(findings, groups) for name, groups in dataset.groups.items()
        },
        totals=totals,
        warnings=_list_warnings(dataset),
    )


def format_value(value: object) -> str:
    """Return the label of a group, a rating or a period. A week is shown as its first day."""
    if isinstance(value, pd.Period):
        return str(value).partition("/")[0]
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _list_warnings(dataset: Dataset) -> list[str]:
    missing = dataset.reviews.isna().sum()
    counts = {
        "Not analysed (see the problem column of the results)": dataset.skipped_count,
        "No readable date, so not in the trend": missing.get("period", 0),
        "No readable rating, so not in the cost per review": missing.get("rating", 0),
    }
    return [f"{text}: {_format_count(count, 'review')}." for text, count in counts.items() if count]


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
