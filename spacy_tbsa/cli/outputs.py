"""Recognising the tables that commands wrote earlier."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import TbsaError
from ..files import is_own_output, predates_records
from ..tables import read_rows


def is_unrecorded_output(path: Path, columns: Sequence[str], old_columns: Sequence[str]) -> bool:
    """Return whether the table `path` is an output of which there can be no record.

    It is if it starts with the `old_columns` of version 0.1, or if it starts with `columns` and
    predates the records. A later file with `columns` and no record has been edited.
    """
    if not path.is_file() or is_command_output(path):
        return False
    try:
        names = read_rows(path).columns
    except TbsaError:
        return False
    if names[: len(columns)] == [*columns]:
        return predates_records(path)
    return names[: len(old_columns)] == [*old_columns]


def is_command_output(path: Path) -> bool:
    """Return whether `path` is a command's output, and so no input in a directory of reviews."""
    return is_own_output(path, "analyze", "evaluate", "report", "select")
