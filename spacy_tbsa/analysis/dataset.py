"""Loading the results of `analyze` as two tables: reviews and findings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date as Date
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import TbsaError
from ..inference.results import read_results, upgrade_results
from ..inference.schema import BASE_COLUMNS, COLUMN_TYPES, KINDS, get_input_columns
from ..model.findings import POLARITIES, REQUEST_LABEL
from ..tables import find_column, format_cell
from ..tables.dates import parse_periods
from .ratings import parse_ratings

type Results = pd.DataFrame | str | Path

# A finding's label is its polarity or, as a request has none, "request".
LABELS = ("negative", "positive", "neutral", REQUEST_LABEL)
DEFAULT_PERIOD = "month"
MAX_FILE_BYTES = 4 * 10**9


@dataclass(frozen=True)
class Dataset:
    """Results, split into what belongs to a review and what belongs to a finding.

    Attributes:
        results: The checked result rows, with a plain index.
        reviews: A row per analysed review, indexed from 0: `row`, `language`, and `period` and
            `rating` if their columns were named.
        groups: The `by` columns of those reviews, as ordered categoricals.
        findings: The result rows that hold a finding, under their index in `results`: `review`
            (an index of `reviews`), `kind`, `label`, `target`, `opinion`, `sentence`, `language`.
        skipped_count: The number of reviews that `analyze` marked with a problem.
    """

    results: pd.DataFrame
    reviews: pd.DataFrame
    groups: pd.DataFrame
    findings: pd.DataFrame
    skipped_count: int


def load_dataset(
    results: Results,
    *,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    period: str = DEFAULT_PERIOD,
    date_order: str | None = None,
    export_date: Date | str | None = None,
    rating: str | None = None,
) -> Dataset:
    """Read and check `results`. The other parameters are those of `summarize`."""
    if date is None and (period != DEFAULT_PERIOD or date_order or export_date):
        raise TbsaError(
            "--period, --date-order and --export-date apply to a column of dates. "
            "Name it with --date (date in Python)."
        )
    frame = _check_results(load_results(results))
    by_names = [by] if isinstance(by, str) else list(by or ())
    groups = {column.name: column for column in (_get_column(frame, name) for name in by_names)}
    extras = {
        key: _get_column(frame, name)
        for key, name in (("period", date), ("rating", rating))
        if name is not None
    }
    # Concatenated results repeat row numbers, so these columns also tell reviews apart.
    keys = [frame["row"], *groups.values(), *extras.values()]
    review_ids = frame.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    has_finding = (frame["kind"] != "").to_numpy()
    is_analysed = has_finding | (frame["problem"] == "").to_numpy()
    analysed_ids, first_indices = np.unique(review_ids[is_analysed], return_index=True)
    first_rows = frame.index[is_analysed][first_indices]

    reviews = frame.loc[first_rows, ["row", "language"]]
    if "period" in extras:
        dates = extras["period"][first_rows]
        reviews["period"] = parse_periods(dates, period, date_order, export_date)
    if "rating" in extras:
        reviews["rating"] = parse_ratings(extras["rating"][first_rows])
    findings = frame.loc[has_finding, ["kind", "target", "opinion", "sentence", "language"]]
    findings["review"] = np.searchsorted(analysed_ids, review_ids[has_finding])
    labels = frame["polarity"].mask(frame["kind"] == "request", REQUEST_LABEL)[has_finding]
    findings["label"] = pd.Categorical(labels, LABELS)
    return Dataset(
        results=frame,
        reviews=reviews.reset_index(drop=True),
        groups=pd.DataFrame(
            {name: sort_categories(column[first_rows]) for name, column in groups.items()},
            index=range(len(reviews)),
        ),
        findings=findings,
        skipped_count=len(np.unique(review_ids)) - len(reviews),
    )


def load_results(results: Results) -> pd.DataFrame:
    """Return `results` itself if it is a DataFrame, and otherwise the file that it names."""
    if isinstance(results, pd.DataFrame):
        return results
    if not isinstance(results, str | Path):
        raise TbsaError(f"results must be a DataFrame or a path, not a {type(results).__name__}.")
    path = Path(results)
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise TbsaError(f"{path} is larger than {MAX_FILE_BYTES // 10**9} GB. Report on a part.")
    return read_results(path)


def sort_categories(values: pd.Series) -> pd.Categorical:
    """Return `values` as a categorical in natural order: 2 before 10, and v1.9 before v1.10."""
    distinct = values.dropna().unique()
    texts = [str(value) for value in distinct]
    # A version such as 1.10 is no decimal number.
    is_numeric = all(re.fullmatch(r"-?\d+(\.(0|\d*[1-9]))?", text) for text in texts)

    def create_sort_key(index: int) -> tuple[object, str]:
        parts = re.split(r"(\d{1,15})", texts[index].casefold())
        natural = [int(part) if position % 2 else part for position, part in enumerate(parts)]
        return float(texts[index]) if is_numeric else natural, texts[index]

    order = sorted(range(len(texts)), key=create_sort_key)
    return pd.Categorical(values, [distinct[index] for index in order], ordered=True)


def _check_results(results: pd.DataFrame) -> pd.DataFrame:
    frame = upgrade_results(results).reset_index(drop=True)
    for name in ("target", "polarity", "opinion", "sentence", "problem", "kind", "language"):
        frame[name] = frame[name].astype("str").fillna("")
    row_numbers = pd.to_numeric(frame["row"], errors="coerce")
    _check_column(frame["row"], row_numbers % 1 == 0, "a row number")
    frame["row"] = row_numbers.astype("int64")
    is_empty = (frame["kind"] == "") & (frame["target"] == "") & (frame["polarity"] == "")
    has_label = frame["polarity"].isin(POLARITIES) | (frame["kind"] == "request")
    _check_column(frame["polarity"], has_label | is_empty, " or ".join(POLARITIES))
    _check_column(frame["kind"], frame["kind"].isin(KINDS) | is_empty, " or ".join(KINDS))
    return frame


def _check_column(values: pd.Series, is_valid: pd.Series, expected: str) -> None:
    if not (is_valid := is_valid.fillna(False)).all():
        index = is_valid.idxmin()
        raise TbsaError(
            f"Result {index + 1}: {values.name} must be {expected}, not {str(values[index])!r}."
        )


def _get_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """Return the reviews' column `name`, with text trimmed and blank cells as missing values."""
    choices = {"language": "language"} | {str(key): key for key in get_input_columns(frame.columns)}
    # The reviews' own `kind` or `language` was renamed, and is still what its name refers to.
    for reserved in COLUMN_TYPES.keys() - BASE_COLUMNS:
        if f"{reserved}_input" in choices:
            choices[reserved] = f"{reserved}_input"
    found = sorted(choices)[find_column(sorted(choices), str(name))]
    column = frame[choices[found]].rename(found)
    if pd.api.types.infer_dtype(column) == "string":
        return column.astype("str").str.strip().replace("", None)
    if column.dtype != object:
        return column
    cells = [
        format_cell(cell).strip() or None if isinstance(cell, str | list | dict) else cell
        for cell in column
    ]
    return pd.Series(cells, name=column.name, dtype=object)
