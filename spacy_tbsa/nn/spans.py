"""Spans over a padded batch, and the span encoder.

Shapes throughout: B windows, T tokens, D features, N spans, L the longest span.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .indexing import select_cells, select_following, select_rows, split_columns


class Spans(NamedTuple):
    """N spans, sorted by window. `last` is inclusive. `group_spans` gives the last two fields."""

    window: Tensor
    first: Tensor
    last: Tensor
    layout: Tensor
    cells: Tensor

    @classmethod
    def from_grid(cls, grid: Tensor) -> Spans:
        """The true cells of a (B, T, L) grid, where cell (b, i, k) is tokens i to i + k."""
        window, first, extra = grid.nonzero(as_tuple=True)
        groups = group_spans(window.cpu().numpy(), len(grid))
        return cls(window, first, first + extra, *map(window.new_tensor, groups))

    def matmul(self, rows: Tensor, matrices: Tensor) -> Tensor:
        """Multiply each span's row by its window's matrix: (N, X), (B, X, Y) -> (N, Y).

        Grouping the rows by window avoids a copy of the matrix for every span.
        """
        return select_cells(torch.bmm(select_rows(rows, self.layout), matrices), self.cells)

    def select_states(self, states: Tensor, tokens: Tensor) -> Tensor:
        """(B, T, D), (N,) -> (N, D): the state of one token in each span's window."""
        return select_cells(states, self.window * states.shape[1] + tokens)

    def compute_distances(self, positions: Tensor) -> Tensor:
        """(N, T): each token's signed distance to the nearer end of the span, 0 inside it."""
        return positions - positions.clamp(self.first[:, None], self.last[:, None])


def group_spans(window: np.ndarray, window_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Give each of `window_count` windows a padded row of spans, from each span's `window`.

    Returns:
        The span in each cell (B, S), and the cell of each span (N,).
    """
    indices = np.arange(len(window))
    if window_count == 1:
        return indices[None], indices
    ranks = indices - window.searchsorted(window)
    layout = np.zeros((window_count, ranks.max() + 1), dtype=np.int64)
    layout[window, ranks] = indices
    return layout, window * layout.shape[1] + ranks


def create_span_grid(lengths: Tensor, token_count: int, max_length: int) -> Tensor:
    """(B, T, L): which cells are spans that end inside their window."""
    last = torch.arange(token_count + max_length - 1, device=lengths.device).unfold(
        0, max_length, 1
    )
    return last < lengths[:, None, None]


class SpanEncoder(nn.Module):
    """s_ij = [h_i ; h_j ; sum(h_i..h_j)]: the boundary features, then the merged one.

    (B, T, D) -> (N, parts * D)
    """

    def __init__(self, *, boundary: bool = True, merged: bool = True) -> None:
        super().__init__()
        if not (boundary or merged):
            raise ValueError("A span needs its boundary features, its merged one, or both.")
        self.boundary = boundary
        self.merged = merged
        self.parts = 2 * boundary + merged

    def forward(self, states: Tensor, spans: Spans) -> Tensor:
        first = spans.select_states(states, spans.first)
        parts = [first, spans.select_states(states, spans.last)] if self.boundary else []
        if self.merged:
            sums = states.cumsum(dim=1)
            through_last = spans.select_states(sums, spans.last)
            parts.append(through_last - spans.select_states(sums, spans.first) + first)
        return torch.cat(parts, dim=1)

    def project_spans(self, projected: Tensor, max_length: int) -> Tensor:
        """W s_ij for every span, from each part's share of W applied to the tokens.

        (B, T, parts * H) -> (B, T, L, H). W is linear, so it costs a product per token
        rather than one per span.
        """
        shares = split_columns(projected, self.parts)
        first, last = shares[:2] if self.boundary else (projected.new_zeros(()),) * 2
        if self.merged:
            sums = shares[-1].cumsum(dim=1)
            first, last = first + shares[-1] - sums, last + sums
        return first[:, :, None] + select_following(last, max_length)
