"""Choosing the columns that hold the texts."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from ..errors import TbsaError
from .base import Table
from .cells import is_blank
from .names import (
    ends_with_text_noun,
    find_column,
    is_metadata_name,
    is_text_column_name,
    split_name,
)

_SAMPLE_ROW_COUNT = 1000
_MIN_PROSE_WORDS = 3
# A word, or two characters of a script without spaces. URLs and identifiers do not count.
_WORD = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<!\S)[^\s\d/\\_@]*[^\W\d_][^\s\d/\\_@]*(?!\S)"
)
_REPLY_WORD = re.compile(r"repl(y|ies)|responses?|answers?|owner|developer|management|seller|host")
_TITLE_WORD = re.compile(r"title|headline|subject")


def choose_text_columns(table: Table, names: Sequence[str] | None = None) -> list[int]:
    """Return the indices of the columns `names` in `table`, or of the one evident text column.

    Where two columns are plausible it raises `TbsaError`, which lists them. A detected column is
    named in `table.notes`.
    """
    columns = table.columns
    if names:
        indices = list(dict.fromkeys(find_column(columns, name) for name in names))
    else:
        indices = [0] if len(columns) == 1 else [_detect_text_column(table)]
        if columns != ["text"]:
            table.notes.append(f"Text column: {columns[indices[0]]!r} (--text-column changes it).")
    sources = {table.missing_columns.get(columns[index]) for index in indices}
    if len(sources) == 1 and (source := sources.pop()):
        raise TbsaError(
            f"{source} has no column {columns[indices[0]]!r}. Leave it out of the input, or "
            f"repeat --text-column to name its text column too. The columns are {columns}."
        )
    return indices


def choose_text_column(table: Table, name: str | None = None) -> int:
    """Return the index of the column `name` in `table`, as `choose_text_columns` does."""
    return choose_text_columns(table, None if name is None else [name])[0]


def _detect_text_column(table: Table) -> int:
    sample = [row.cells for row in islice(table, _SAMPLE_ROW_COUNT)]
    columns = dict(enumerate(table.columns))
    cells = {i: [row[i] for row in sample if not is_blank(row[i])] for i in columns}
    lengths = {index: _compute_mean_word_count(cells[index]) for index in columns}
    replies, titles = (
        {i for i, name in columns.items() if any(map(word.fullmatch, split_name(name)))}
        for word in (_REPLY_WORD, _TITLE_WORD)
    )
    named = [
        index
        for index, name in columns.items()
        if ends_with_text_noun(name)
        and index not in replies
        and (lengths[index] or not cells[index])
    ]
    prose = [
        index
        for index, name in columns.items()
        if lengths[index] >= _MIN_PROSE_WORDS and not is_metadata_name(name)
    ]
    # Long values that repeat, such as product titles, are categories.
    prose = [i for i in prose if 5 * len(set(map(str, cells[i]))) > len(cells[i])] or prose
    # A column of labels or of empty cells gives way to a column of prose with such a name.
    named = [i for i in named if lengths[i] > 1] or named
    named = [i for i in named if i not in titles] or named
    if len(named) == 1:
        rivals = [i for i in prose if i != named[0] and i not in titles]
        # `review` is the customer's text, whereas `agent_message` or `question_text` may not be.
        if is_text_column_name(columns[named[0]]):
            rivals = [i for i in rivals if i not in replies and lengths[i] > 2 * lengths[named[0]]]
        if not rivals:
            return named[0]
    elif not named and len(prose) == 1:
        has_other_text = any(lengths[index] > 1 for index in columns if index != prose[0])
        has_nested_text = any(
            is_text_column_name(name) and any(isinstance(cell, list | dict) for cell in cells[i])
            for i, name in columns.items()
        )
        if not (has_nested_text or (prose[0] in replies and has_other_text)):
            return prose[0]
    ranked = sorted(columns, key=lambda index: -lengths[index])[:20]
    choices = "".join(f"\n  {columns[i]!r}: {lengths[i]:.0f} words per row" for i in ranked)
    raise TbsaError(
        "Which column holds the text? Pass --text-column (in Python, text_column), "
        f"once for each column to read:{choices}"
    )


def _compute_mean_word_count(cells: list[Any]) -> float:
    counts = [len(_WORD.findall(cell[:1000])) for cell in cells if isinstance(cell, str)]
    return sum(counts) / len(counts) if counts else 0.0
