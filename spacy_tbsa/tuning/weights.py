"""Copying and restoring the weights of a pipeline's components."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from thinc.api import xp2torch

type Weights = list[torch.Tensor]


def copy_weights(components: Sequence[Any]) -> Weights:
    """Return a copy of the trainable weights of `components`."""
    return [weight.clone() for weight in _iterate_weights(components)]


def assign_weights(components: Sequence[Any], weights: Weights) -> None:
    """Set the trainable weights of `components` to `weights`, from `copy_weights`."""
    for current, new in zip(_iterate_weights(components), weights, strict=True):
        current.copy_(new)
    for component in components:
        # Reloading discards whatever was derived from the old weights, such as int8 copies.
        component.from_bytes(component.to_bytes(exclude=["vocab"]), exclude=["vocab"])


def _iterate_weights(components: Sequence[Any]) -> Iterator[torch.Tensor]:
    for component in components:
        for layer in component.model.walk():
            for name in filter(layer.has_param, layer.param_names):
                yield xp2torch(layer.get_param(name))
            for shim in layer.shims:
                yield from (p.data for p in shim._model.parameters() if p.requires_grad)
