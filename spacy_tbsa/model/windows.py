"""Cutting words into windows, and windows into batches."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from .normalization import normalize_word
from .words import Words

WINDOW_SIZE = 64
# Overlapping windows leave this many words after the last span start that they own.
MAX_SPAN_LENGTH = WINDOW_SIZE // 4
STOPS = frozenset({".", "!", "?", "...", "..", "…", "。", "！", "？", "।"})


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the concatenation of `range(start, start + length)` for each pair."""
    ends = lengths.cumsum()
    return np.arange(ends[-1] if len(ends) else 0) + (starts - ends + lengths).repeat(lengths)


def compute_layout(lengths: np.ndarray) -> np.ndarray:
    """(B, T): the row of each cell, for sequences of `lengths` end to end. Padding repeats one."""
    if len(lengths) == 1:
        return np.arange(lengths[0])[None]
    ends = lengths.cumsum()[:, None]
    return np.minimum(ends - lengths[:, None] + np.arange(lengths.max()), ends - 1)


class Windows:
    """`words` cut into windows of at most `size`, none of which spans two texts.

    A window is as many whole sentences as fit, found from punctuation and line breaks and never
    from a parser. A longer sentence gets windows that overlap by half; each owns the spans that
    start in its middle, from `own_start` to `own_end`.
    """

    def __init__(self, words: Words, size: int = WINDOW_SIZE) -> None:
        self.words = words
        cuts: list[tuple[int, int, int, int]] = []
        for start, end in pairwise(words.text_bounds.tolist()):
            if end - start > size:
                cuts.extend(self._cut_text(start, end, size))
            elif end > start:
                cuts.append((start, end, start, end))
        table = np.array(cuts, dtype=np.int64).reshape(-1, 4)
        self.start, self.end, self.own_start, self.own_end = table.T

    def __len__(self) -> int:
        return len(self.start)

    def create_batches(self, word_costs: np.ndarray, budget: int) -> Iterator[Batch]:
        """Yield windows of like cost together, so that little of a batch is padding."""
        if len(self) == 1:
            yield Batch(self, np.zeros(1, dtype=np.int64))
            return
        running = np.concatenate([[0], word_costs.cumsum()])
        costs = running[self.end] - running[self.start]
        order = costs.argsort(kind="stable")[::-1]
        done = 0
        while done < len(order):
            count = max(1, budget // int(costs[order[done]]))
            yield Batch(self, order[done : done + count])
            done += count

    @cached_property
    def _sentence_ends(self) -> list[int]:
        forms, stops = self.words.forms, STOPS
        if self.words.view is not None:
            symbols = {form for form in set(forms) if not form[0].isalnum()}
            stops = frozenset(form for form in symbols if normalize_word(form) in STOPS)
        ends = {index + 1 for index, form in enumerate(forms) if form in stops}
        return sorted({0, *ends, *(self.words.find_line_ends() + 1).tolist()})

    def _cut_text(self, start: int, stop: int, size: int) -> Iterator[tuple[int, int, int, int]]:
        own_start = start
        while stop - start > size:
            end = self._sentence_ends[bisect_right(self._sentence_ends, start + size) - 1]
            if end > own_start:
                yield start, end, own_start, end
                start = own_start = end
            else:
                own_end = start + size - size // 4
                yield start, start + size, own_start, own_end
                start, own_start = start + size // 2, own_end
        yield start, stop, own_start, stop


@dataclass
class Batch:
    """The windows at `indices`, which go through the network together."""

    windows: Windows
    indices: np.ndarray

    def __post_init__(self) -> None:
        self.start = self.windows.start[self.indices]
        self.lengths = self.windows.end[self.indices] - self.start
        # (B, T): indices into `word_indices` that lay the windows out padded.
        self.layout = compute_layout(self.lengths)

    @cached_property
    def word_indices(self) -> np.ndarray:
        """The windows' words, end to end."""
        return concatenate_ranges(self.start, self.lengths)

    @cached_property
    def max_lengths(self) -> np.ndarray:
        """(B, T): the length of the longest owned span that starts at each word."""
        columns = np.arange(self.layout.shape[1])
        remaining = self.lengths[:, None] - columns
        if len(self.windows) == 1:
            return remaining
        first = self.start[:, None] + columns
        owned = (first >= self.windows.own_start[self.indices, None]) & (
            first < self.windows.own_end[self.indices, None]
        )
        return remaining * owned

    def create_candidate_mask(self, max_length: int) -> np.ndarray:
        """(B, T, L): the spans of up to `max_length` words that these windows own."""
        return np.arange(max_length) < self.max_lengths[:, :, None]

    def select_spans(self, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of spans with the sorted `first` words, return this batch's: their rows and indices."""
        begin = first.searchsorted(self.windows.own_start[self.indices])
        counts = first.searchsorted(self.windows.own_end[self.indices]) - begin
        return np.arange(len(self.indices)).repeat(counts), concatenate_ranges(begin, counts)
