"""From scored spans to each text's findings: labels, calibrated scores and links."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Mapping, Sequence
from itertools import starmap
from operator import attrgetter

from .findings import POLARITIES, REQUEST_LABEL, Finding, Findings, Offsets
from .prediction import (
    KIND,
    POLARITY,
    POOLED_PROBABILITY,
    PROBABILITY,
    WordTable,
    convert_to_offsets,
    group_rows,
)
from .words import Words

type Calibration = Mapping[str, Sequence[float]]
"""For a kind, the slope and intercept that map the log-odds of its scores."""

_START, _END = attrgetter("start"), attrgetter("end")


def decode_findings(
    table: WordTable, words: Words, calibration: Calibration, *, snap_links: bool
) -> list[Findings]:
    """Return the findings of each text of `words`, from the spans in `table`.

    With `snap_links`, a target's link becomes the opinion that it overlaps.
    """
    if not len(table):
        return [Findings([], [], []) for _ in range(words.text_count)]
    rows = [
        _decode_row(row, offsets, calibration)
        for row, offsets in zip(
            table.tolist(), convert_to_offsets(table, words).tolist(), strict=True
        )
    ]
    by_text = [*starmap(Findings, group_rows(rows, table, words, len(Findings._fields)))]
    for findings in by_text:
        if findings.targets or findings.opinions:
            _link_findings(findings, snap_links=snap_links)
    return by_text


def _decode_row(row: list[float], offsets: list[int], calibration: Calibration) -> Finding:
    kind, polarity = Findings._fields[int(row[KIND])], row[POLARITY]
    best = max(polarity)
    # A target counts if its boundaries are exact, and the other kinds if they overlap.
    score = row[PROBABILITY if kind == "targets" else POOLED_PROBABILITY] * best
    if calibration.get(kind):
        slope, intercept = calibration[kind]
        score = min(max(score, 1e-4), 1 - 1e-4)
        score = 1 / (1 + math.exp(-intercept) * (1 / score - 1) ** slope)
    label = REQUEST_LABEL if kind == "requests" else POLARITIES[polarity.index(best)]
    start, end, link_start, link_end = offsets
    return Finding(start, end, label, score, (link_start, link_end) if link_end > 0 else None)


def _link_findings(findings: Findings, *, snap_links: bool) -> None:
    """Make each link one of the findings, in place. A target's opinion is added if it is absent."""
    targets, opinions, _ = findings
    for index, opinion in enumerate(opinions):
        if opinion.link:
            match = _find_overlapping(targets, opinion.link)
            link = None if match is None else targets[match][:2]
            if link != opinion.link:
                opinions[index] = opinion._replace(link=link)
    for index, target in enumerate(targets):
        if not target.link:
            continue
        match = _find_overlapping(opinions, target.link)
        if match is None:
            insort(opinions, Finding(*target.link, target.label, target.score, target[:2]))
            continue
        opinion = opinions[match]
        if opinion.link is None:
            opinions[match] = opinion._replace(link=target[:2])
        is_outside = opinion.end <= target.start or opinion.start >= target.end
        if snap_links and is_outside and opinion[:2] != target.link:
            targets[index] = target._replace(link=opinion[:2])


def _find_overlapping(findings: Sequence[Finding], offsets: Offsets) -> int | None:
    """The index of the one of the disjoint, sorted `findings` that overlaps `offsets` most."""
    start, end = offsets
    indices = range(bisect_right(findings, start, key=_END), bisect_left(findings, end, key=_START))
    if len(indices) < 2:
        return indices[0] if indices else None
    return max(indices, key=lambda i: min(end, findings[i].end) - max(start, findings[i].start))
