"""The report as an xlsx workbook."""

from pathlib import Path

import pandas as pd

from ...tables import Table, write_workbook
from ..definitions import RESERVED_TOPICS
from ..summary import count_findings, insert_segments
from .content import BLANK_GROUP, UNDATED, Report, format_value

MAX_TARGET_COUNT = 5000
_WORDING_SHEETS = {"Complaints": "negative", "Praise": "positive", "Requests": "request"}
_COLUMN_WIDTHS = {"topic": 24, "target": 28, "wording": 36, "example": 100, "note": 120}
_NOTES = (
    "A share is a fraction of the analysed reviews, or of those in the row's group or period.",
    "cost is how many stars lower a review with that complaint is rated, other topics being "
    "equal, with its 95% interval. total_cost is cost times complaint_share. Both are "
    "associations, not proof of a cause.",
    "In Changes and Differences, base_share is the share before that period, or in the other "
    "groups. The false discovery rate of each list is 5%.",
)


def write_tables(report: Report, path: Path) -> None:
    """Write the tables of `report` to the workbook `path`, a sheet each."""
    findings, reviews, groups = report.findings, report.dataset.reviews, report.dataset.groups
    sheets = {"Topics": report.topics}
    for name, label in _WORDING_SHEETS.items():
        sheets[name] = _count_wordings(findings[findings["label"] == label], reviews)
    if report.changes is not None:
        sheets["Changes"] = report.changes
        sheets["Trend"] = _count_segments(findings, reviews[["period"]], UNDATED)
    if report.differences:
        differences = pd.concat(report.differences, names=["column"])
        sheets["Differences"] = differences.reset_index("column")
    for number, name in enumerate(groups, 1):
        sheet_name = "Groups" if number == 1 else f"Groups {number}"
        sheets[sheet_name] = _count_segments(findings, groups[[name]], BLANK_GROUP)
    named = findings[findings["kind"] == "target"].assign(target=findings["target_name"])
    targets = count_findings(named, ["topic", "target"], reviews[[]]).head(MAX_TARGET_COUNT)
    sheets["Targets"] = targets.drop(columns=["segment", "requests"])
    notes = [report.title, report.totals, *report.warnings, *_NOTES]
    sheets["Notes"] = pd.DataFrame({"note": notes})
    tables = {name: _convert_to_table(frame) for name, frame in sheets.items()}
    widths = {column: len(column) + 3 for table in tables.values() for column in table.columns}
    write_workbook(path, tables, widths | _COLUMN_WIDTHS)


def _count_wordings(findings: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    groups = findings[findings["wording"] != ""].groupby(["topic", "wording"], as_index=False)
    counts = groups.agg(reviews=("review", "nunique"), example=("sentence", "first"))
    counts.insert(3, "share", counts["reviews"] / len(reviews))
    counts = counts.sort_values("reviews", ascending=False, kind="stable")
    return counts.sort_values("topic", key=lambda names: names.isin(RESERVED_TOPICS), kind="stable")


def _count_segments(findings: pd.DataFrame, segments: pd.DataFrame, blank: str) -> pd.DataFrame:
    counts = insert_segments(count_findings(findings, ["topic"], segments), segments)
    name = counts.columns[1]
    return counts.assign(**{name: counts[name].astype(object).fillna(blank)})


def _convert_to_table(frame: pd.DataFrame) -> Table:
    cells = frame.map(_convert_cell).astype(object).where(frame.notna(), None)
    return Table.from_rows([*map(str, frame.columns)], cells.to_numpy().tolist())


def _convert_cell(cell: object) -> object:
    if isinstance(cell, float):
        return round(cell, 4)
    return cell if isinstance(cell, int) else format_value(cell)
