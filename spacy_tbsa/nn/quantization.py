"""Weights in int8, for fast inference and small files."""

from collections.abc import Collection, Mapping

import numpy as np

# Smaller layers gain nothing from int8, and the output layers keep their precision.
MIN_INT8_WEIGHTS = 30_000
SCALE_SUFFIX = ".scale"

type Weights = Mapping[str, np.ndarray]
"""A state dict. A matrix is in int8 if its name with `SCALE_SUFFIX` is also a key."""


def quantize_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `matrix` in int8, and a scale per row. Their product quantises to the same values.

    Without VNNI, an x86 processor adds each pair of adjacent uint8 * int8 products in 16 bits.
    The scale bounds the sum of each pair of weights as well, so that this never saturates.
    """
    pair_sums = matrix[:, :-1:2] + matrix[:, 1::2]
    largest = np.maximum(abs(matrix).max(axis=1), abs(pair_sums).max(axis=1, initial=1e-12))
    scale = largest / 127
    scaled = matrix / scale[:, None]
    np.rint(scaled, out=scaled)
    # On a matrix that was in int8, `scale` can be off in its last bit, which tips some spans.
    # The least-squares fit restores it.
    norms = np.einsum("ij,ij->i", scaled, scaled, dtype=np.float64).clip(1)
    fitted = (np.einsum("ij,ij->i", matrix, scaled, dtype=np.float64) / norms).astype(scale.dtype)
    return scaled.astype(np.int8), np.where(abs(fitted - scale) < 1e-6 * scale, fitted, scale)


def convert_weights(weights: Weights, names: Collection[str]) -> Weights:
    """Return the `weights` with these `names`: in int8 if a scale is named too, else in float32."""
    converted = {}
    for name in filter(is_weight_name, names):
        weight, scale_name = weights[name], name + SCALE_SUFFIX
        scale = weights.get(scale_name)
        if scale_name in names:
            pair = quantize_rows(weight) if scale is None else (weight, scale)
            converted[name], converted[scale_name] = pair
        else:
            converted[name] = weight if scale is None else weight * scale[:, None]
    return converted


def quantize_weights(weights: Weights) -> Weights:
    """Return `weights` with the large matrices in int8."""
    large = [name for name, w in weights.items() if w.ndim == 2 and w.size >= MIN_INT8_WEIGHTS]
    return convert_weights(weights, {*weights, *(name + SCALE_SUFFIX for name in large)})


def dequantize_weights(weights: Weights) -> Weights:
    """Return `weights` in float32."""
    return convert_weights(weights, [*filter(is_weight_name, weights)])


def is_weight_name(name: str) -> bool:
    """Return whether `name` is that of a weight, and not of its scale."""
    return not name.endswith(SCALE_SUFFIX)
