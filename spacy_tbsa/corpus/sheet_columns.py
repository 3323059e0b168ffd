"""Finding the role of each column of a labelled table."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from ..errors import TbsaError
from ..tables import Row, Table, choose_text_column, format_cell
from .labels import OPINION, TARGET, find_polarity, split_label_name

# In order of precedence.
NAMES_BY_ROLE = {
    "target": ("target", "aspectterm", "term", "aspect", "entity", "span"),
    "polarity": ("polarity", "sentiment", "label"),
    "start": ("start", "from", "startoffset", "startchar", "begin"),
    "end": ("end", "to", "endoffset", "endchar"),
    "opinion": ("opinion", "opinionword", "opinionterm"),
    "ordinal": ("ordinal",),
    "kind": ("kind",),
}
_PACKED_CELL = re.compile(r"\s*(\{\s*['\"}]|\[\s*[\[{(\]])")
_SAMPLE_ROW_COUNT = 1000


def has_label_columns(names: Iterable[str]) -> bool:
    """Return whether the column `names` include a target and a polarity."""
    return {"target", "polarity"} <= _find_candidates(names).keys()


def assign_roles(table: Table, text_column: str | None) -> dict[str, int]:
    """Map roles to column indices of `table`. `text_column` names the text, if it is given.

    The roles are those of `NAMES_BY_ROLE` or else "packed" (all labels of a text in one cell), and
    "text". In the results of `analyze` there is also "problem", and "column" may replace "text".
    """
    names = table.columns
    sample = [[*map(format_cell, row.cells)] for row in islice(table, _SAMPLE_ROW_COUNT)]

    def is_mostly(index: int, predicate: Callable[[str], object]) -> bool:
        cells = [row[index] for row in sample if row[index].strip()]
        return 2 * sum(bool(predicate(cell)) for cell in cells) > len(cells)

    # The results of `analyze` end with "problem". The input's own columns follow it.
    is_results = {"row", "sentence", "problem"} <= {*names}
    label_names = names[: names.index("problem") + 1] if is_results else names
    if has_label_columns(label_names):
        candidates = _find_candidates(label_names)
        if "kind" in candidates and not _has_kinds([row[candidates["kind"][0]] for row in sample]):
            del candidates["kind"]
        polarities = [i for i in candidates["polarity"] if is_mostly(i, _is_polarity)]
        _check_unambiguous([names[index] for index in polarities])
        candidates["polarity"] = polarities or candidates["polarity"]
        roles = {role: indices[0] for role, indices in candidates.items()}
    else:
        packed = [index for index in range(len(names)) if is_mostly(index, _PACKED_CELL.match)]
        if not packed:
            raise TbsaError(
                "The table needs columns named text, target and polarity, or a column of "
                f"{{'target': 'polarity'}}. Its columns are {names}."
            )
        roles = {"packed": _choose_packed_column(names, sample, packed)}
    unused = [index for index in range(len(names)) if index not in roles.values()]
    if is_results:
        roles["problem"] = names.index("problem")
        if "column" in label_names and text_column is None:
            return roles | {"column": names.index("column")}
        unused = [*range(len(label_names), len(names))]
        if text_column is None:
            unused = _find_analyzed_columns(sample, names.index("sentence"), unused) or unused
    return roles | {"text": _choose_text_column(table, unused, text_column)}


def _find_candidates(names: Iterable[str]) -> dict[str, list[int]]:
    normalized = [_normalize_name(name) for name in names]
    return {
        role: indices
        for role, choices in NAMES_BY_ROLE.items()
        if (indices := [normalized.index(choice) for choice in choices if choice in normalized])
    }


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).removesuffix("s")


def _has_kinds(cells: Sequence[str]) -> bool:
    """A column of the user's own may be named "kind" too, and may even hold "request"."""
    kinds = {split_label_name(cell)[0] for cell in cells if cell.strip()}
    return bool(kinds & {TARGET, OPINION}) or None not in kinds


def _is_polarity(cell: str) -> bool:
    return find_polarity(cell, signed=True) is not None


def _check_unambiguous(polarity_names: Sequence[str]) -> None:
    if len(polarity_names) > 1 and _normalize_name(polarity_names[0]) != "polarity":
        raise TbsaError(
            f"The columns {' and '.join(map(repr, polarity_names))} both hold polarities. "
            "Rename that of the targets to 'polarity'."
        )


def _choose_packed_column(
    names: Sequence[str], sample: Sequence[Sequence[str]], indices: Sequence[int]
) -> int:
    """Other columns may hold JSON too, such as tokens or a model's predictions."""
    labelled = [
        index
        for index in indices
        if any(find_polarity(word) for row in sample for word in re.findall(r"\w+", row[index]))
    ]
    if len(labelled) > 1:
        raise TbsaError(
            f"The columns {[names[index] for index in labelled]} all hold labels. Keep only one."
        )
    return (labelled or indices)[0]


def _find_analyzed_columns(
    sample: Sequence[Sequence[str]], sentence_index: int, indices: Sequence[int]
) -> list[int]:
    rows = [row for row in sample if row[sentence_index].strip()]
    return [
        index
        for index in indices
        if 2 * sum(row[sentence_index].lstrip("'") in row[index] for row in rows) > len(rows)
    ]


def _choose_text_column(table: Table, indices: Sequence[int], name: str | None) -> int:
    if not indices:
        raise TbsaError(f"The table has no column for the text, only {table.columns}.")
    projection = Table(
        [table.columns[index] for index in indices],
        lambda: (Row([row.cells[index] for index in indices]) for row in table),
    )
    return indices[choose_text_column(projection, name)]
