"""Locating each finding's target and opinion in its sentence."""

import numpy as np
import pandas as pd

from ...inference.schema import get_input_columns


def find_highlights(findings: pd.DataFrame, results: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the start and length of the target and of the opinion, in code points.

    The length is 0 for words that a finding lacks, or that are not in its sentence.

    Args:
        findings: Findings with `target`, `opinion` and `sentence`.
        results: The result rows, whose index `findings` shares.
    """
    columns = [findings[name].tolist() for name in ("sentence", "target", "opinion")]
    # `start` belongs to the target, or else to the opinion.
    anchors = [target or opinion for _, target, opinion in zip(*columns, strict=True)]
    starts = [sentence.find(words) for sentence, words in zip(columns[0], anchors, strict=True)]
    repeated = [
        index
        for index, (sentence, words) in enumerate(zip(columns[0], anchors, strict=True))
        if sentence.rfind(words) > starts[index]
    ]
    rows = results.loc[findings.index[repeated]]
    offsets = pd.to_numeric(rows["start"], errors="coerce").fillna(-1).astype(int).tolist()
    cells = rows[get_input_columns(results.columns)].to_numpy(object).tolist()
    for index, offset, row_cells in zip(repeated, offsets, cells, strict=True):
        starts[index] = _locate_by_offset(columns[0][index], anchors[index], offset, row_cells)

    spans = np.zeros((4, len(findings)), np.int32)
    has_target = (findings["target"] != "").to_numpy()
    spans[0] = np.where(has_target, starts, -1)
    spans[1] = findings["target"].str.len()
    spans[2] = [
        _find_nearest(sentence, opinion, start, start + len(target)) if target else start
        for start, sentence, target, opinion in zip(starts, *columns, strict=True)
    ]
    spans[3] = findings["opinion"].str.len()
    spans *= np.repeat(spans[::2] >= 0, 2, axis=0)
    names = ("targetStarts", "targetLengths", "opinionStarts", "opinionLengths")
    return dict(zip(names, spans, strict=True))


def _locate_by_offset(sentence: str, words: str, offset: int, cells: list[object]) -> int:
    """`offset` refers to the whole review, which is the one of `cells` that it fits."""
    for text in cells:
        if offset >= 0 and isinstance(text, str) and text.startswith(words, offset):
            earliest = max(offset + len(words) - len(sentence), 0)
            if (sentence_start := text.find(sentence, earliest, offset + len(sentence))) >= 0:
                return offset - sentence_start
    # The column of the reviews has been removed, perhaps to share the results.
    return _find_nearest(sentence, words, 0, 0)


def _find_nearest(sentence: str, words: str, start: int, end: int) -> int:
    """Return the occurrence of `words` nearest to the span from `start` to `end`, or -1."""
    first = sentence.find(words)
    if not words or first == sentence.rfind(words):
        return first

    def compute_rank(index: int) -> tuple[bool, bool, int]:
        stop = index + len(words)
        is_partial = sentence[index - 1 : index].isalnum() or sentence[stop : stop + 1].isalnum()
        distance = max(index - end, start - stop)
        return distance < 0, is_partial, distance

    indices = (i for i in range(first, len(sentence)) if sentence.startswith(words, i))
    return min(indices, key=compute_rank)
