"""Indexing that is fast to differentiate, and that exports to ONNX for any size of input."""

import torch
from torch import Tensor


def select_rows(rows: Tensor, indices: Tensor, dim: int = 0) -> Tensor:
    """Return `rows` with dimension `dim` (0 or 1) replaced by its entries at `indices` (B, T)."""
    if torch.jit.is_tracing():  # One ONNX operator, but several times slower in PyTorch.
        return rows[:, indices] if dim else rows[indices]
    return rows.index_select(dim, indices.flatten()).unflatten(dim, indices.shape)


def select_cells(padded: Tensor, cells: Tensor) -> Tensor:
    """(B, T, D), (N,) -> (N, D): the rows at `cells`, which count through B and T."""
    return padded.flatten(0, -2).index_select(0, cells)


def select_following(sequences: Tensor, count: int) -> Tensor:
    """(B, T, ...) -> (B, T, count, ...): entries t to t + count - 1. The last one repeats."""
    positions = torch.arange(sequences.shape[1], device=sequences.device)
    indices = positions[:, None] + torch.arange(count, device=sequences.device)
    return select_rows(sequences, indices.clamp(max=sequences.shape[1] - 1), dim=1)


def split_columns(tensor: Tensor, count: int) -> tuple[Tensor, ...]:
    """Return `tensor` cut into `count` equal parts along its last dimension, which is constant."""
    return tensor.split_with_sizes([int(tensor.shape[-1]) // count] * count, dim=-1)
