"""Reading the results of any version as a DataFrame."""

from pathlib import Path

import pandas as pd

from ..errors import TbsaError
from ..tables import (
    READERS,
    ReadOptions,
    deduplicate_names,
    format_cell,
    get_file_format,
    read_rows,
    unescape_formula,
)
from .schema import BASE_COLUMNS, KINDS, RESULT_COLUMNS, get_input_columns


def read_results(path: Path) -> pd.DataFrame:
    """Read the results file `path`, upgraded. Every cell is text, without formula escapes."""
    if path.is_dir():
        raise TbsaError(f"{path} is a directory, not a results file.")
    file_format = get_file_format(path)
    has_header = file_format in READERS and "header_row" in READERS[file_format].options
    options = ReadOptions(
        header_row=None if has_header else 0, expected_columns=("problem",), is_well_formed=True
    )
    table = read_rows(path, options)
    convert_cell = unescape_formula if file_format in ("csv", "tsv") else format_cell
    # A review's cells repeat for each of its findings, so equal neighbours share one string.
    rows = [[""] * len(table.columns)]
    for number, (cells, problem) in enumerate(table, 1):
        if problem:
            raise TbsaError(f"Result {number} of {path} is {problem}.")
        pairs = zip(map(convert_cell, cells), rows[-1], strict=True)
        rows.append([previous if cell == previous else cell for cell, previous in pairs])
    columns = list(map(convert_cell, table.columns))
    return upgrade_results(pd.DataFrame(rows[1:], columns=columns, dtype=object))


def upgrade_results(results: pd.DataFrame) -> pd.DataFrame:
    """Return `results` with all of `RESULT_COLUMNS`, or raise `TbsaError` if it is no results.

    Version 0.1 had neither `kind` nor `language`, so there such columns are the input's. They are
    renamed, and the new `language` is empty.
    """
    if missing := [name for name in BASE_COLUMNS if name not in results]:
        raise TbsaError(
            f"These are not results: there is no column {', '.join(missing)}. "
            "Run `spacy-tbsa analyze` on the reviews first."
        )
    input_columns = get_input_columns(results.columns)
    # The values identify `kind` in a table whose columns have been reordered.
    has_kind = "kind" in results and (
        "kind" not in input_columns or _has_valid_kinds(results["kind"], results["start"])
    )
    if has_kind:
        added = {} if "language" in results else {"language": ""}
    else:
        renamed = deduplicate_names(input_columns, RESULT_COLUMNS)
        results = results.rename(columns=dict(zip(input_columns, renamed, strict=True)))
        has_target = _convert_to_text(results["polarity"]) != ""
        added = {"kind": has_target.map({True: "target", False: ""}), "language": ""}
    has_column = "column" in results and "column" not in input_columns
    leading = [*RESULT_COLUMNS[:-1], *["column"] * has_column, "problem"]
    results = results.assign(**added)
    return results[[*leading, *(name for name in results if name not in leading)]]


def _has_valid_kinds(kinds: pd.Series, starts: pd.Series) -> bool:
    kinds, has_finding = _convert_to_text(kinds), _convert_to_text(starts) != ""
    return bool((kinds == "target").any() and (kinds.isin(KINDS) == has_finding).all())


def _convert_to_text(values: pd.Series) -> pd.Series:
    return values.astype("string").fillna("")
