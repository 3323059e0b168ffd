"""PyTorch's fused optimiser behind Thinc's interface.

Thinc has no RMSprop and one learning rate for all weights, and its Adam is slower.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import torch
from thinc.api import Optimizer, torch2xp, xp2torch
from torch import Tensor
from torch.optim.adamw import adamw

type Key = tuple[int, str]

# How the weights of a pretrained transformer are named, here and in spacy-transformers.
PRETRAINED_PREFIXES = ("blocks.", "encoder.", "embeddings.", "transformer.")
LAYER_NUMBER = re.compile(r"(?:blocks|layer)\.(\d+)\.")
# Above this, an optimiser with one rate and no warm-up destroys a pretrained transformer.
MAX_PRETRAINED_RATE = 3e-5
# Adam without momentum is bias-corrected RMSprop, and only Adam has a fused kernel.
METHODS: dict[str, dict[str, Any]] = {
    "adamw": {"beta1": 0.9, "beta2": 0.98, "eps": 1e-8},
    "rmsprop": {"beta1": 0.0, "beta2": 0.9, "eps": 1e-6},
}


def build_optimizer(
    learn_rate: float | Iterable[float] = 0.001,
    method: Literal["adamw", "rmsprop"] = "adamw",
    transformer_factor: float = 0.1,
    weight_decay: float = 0.01,
    grad_clip: float = 1.0,
    average_steps: int = 0,
    layer_decay: float = 1.0,
) -> Optimizer:
    """Build `spacy_tbsa.Optimizer.v1`.

    Args:
        learn_rate: A rate or a schedule.
        method: The update rule.
        transformer_factor: The share of the rate that a pretrained transformer's top layer gets.
        weight_decay: Decoupled decay of the matrices.
        grad_clip: The largest norm of each array's gradient, or 0.
        average_steps: If not 0, spaCy scores and saves a moving average of about so many steps.
        layer_decay: The rate of each transformer layer, relative to that of the next.
    """
    return TorchOptimizer(
        learn_rate, method, transformer_factor, weight_decay, grad_clip, average_steps, layer_decay
    )


def update_parameters(optimizer: Optimizer, parameters: Mapping[Key, Tensor]) -> None:
    """Update torch `parameters` with any Thinc `optimizer`, and zero their gradients.

    The gradients stay allocated. Freeing them each step fragments glibc's heap, and roberta-base
    then grows by 180 MB a step.
    """
    if isinstance(optimizer, TorchOptimizer):
        optimizer.update_tensors({key: (p.data, p.grad) for key, p in parameters.items()})
        return
    safe_scale = min(1.0, MAX_PRETRAINED_RATE / max(optimizer.learn_rate, MAX_PRETRAINED_RATE))
    for key, parameter in parameters.items():
        assert parameter.grad is not None
        scale = safe_scale if key[1].startswith(PRETRAINED_PREFIXES) else 1.0
        arrays: list[Any] = [torch2xp(parameter.data), torch2xp(parameter.grad)]
        updated = optimizer(key, *arrays, lr_scale=scale)
        parameter.data, parameter.grad = (xp2torch(a, device=parameter.device) for a in updated)


class TorchOptimizer(Optimizer):
    """See `build_optimizer`. `states` holds each array's two moments and its step count."""

    def __init__(
        self,
        learn_rate: Any,
        method: str,
        transformer_factor: float,
        weight_decay: float,
        grad_clip: float,
        average_steps: int,
        layer_decay: float,
    ) -> None:
        super().__init__(
            learn_rate, L2=weight_decay, grad_clip=grad_clip, use_averages=average_steps > 0
        )
        self.average_steps = average_steps
        self.method = method
        self.transformer_factor = transformer_factor
        self.layer_decay = layer_decay
        self.states: dict[Key, tuple[Tensor, Tensor, Tensor]] = {}
        self._top_layer = 0

    def __call__(
        self, key: Key, weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[Any, Any]:
        """Update one array in place."""
        self.update_tensors({key: (xp2torch(weights), xp2torch(gradient))}, lr_scale)
        return weights, gradient

    def update_tensors(self, tensors: Mapping[Key, tuple[Tensor, Any]], scale: float = 1.0) -> None:
        """Update each (weights, gradient) pair of `tensors` in place, in few kernel calls."""
        if not tensors:
            return
        gradients = [gradient for _, gradient in tensors.values()]
        if self.grad_clip:
            norms = torch.stack(torch._foreach_norm(gradients))
            torch._foreach_mul_(gradients, (self.grad_clip / norms).clamp_max_(1).unbind())
        layers = {key: _find_pretrained_layer(key[1]) for key in tensors}
        # Thinc hands over one array at a time, so the depth may be known only after a step.
        self._top_layer = max([self._top_layer, *filter(None, layers.values())])
        groups = defaultdict(list)
        for key, (weights, gradient) in tensors.items():
            if key not in self.states:
                zeros = (torch.zeros_like(weights), torch.zeros_like(weights))
                self.states[key] = (*zeros, weights.new_zeros(()))
            self.nr_update[key] += 1
            groups[layers[key], weights.ndim > 1].append((weights, gradient, *self.states[key]))
        for (layer, is_matrix), members in groups.items():
            all_weights, group_gradients, means, squares, steps = map(list, zip(*members))  # noqa: B905
            adamw(
                all_weights,
                group_gradients,
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                maximize=False,
                lr=self.learn_rate * scale * self._compute_rate_factor(layer),
                weight_decay=self.L2 if is_matrix else 0.0,
                **METHODS[self.method],
            )
        torch._foreach_zero_(gradients)  # The next backward pass adds to them.
        if self.averages is not None:
            self._update_averages(self.averages, {key: pair[0] for key, pair in tensors.items()})

    def _update_averages(self, averages: dict[Key, Any], weights: dict[Key, Tensor]) -> None:
        for key in weights.keys() - averages.keys():
            averages[key] = torch2xp(weights[key].clone())
        # Early on the average is shorter, so that it forgets the starting weights.
        shares = [1 / min(self.average_steps, 1 + self.nr_update[key] / 4) for key in weights]
        torch._foreach_lerp_(
            [xp2torch(averages[key]) for key in weights], [*weights.values()], shares
        )

    def _compute_rate_factor(self, layer: int | None) -> float:
        if layer is None:
            return 1.0
        return self.transformer_factor * self.layer_decay ** (self._top_layer - layer)


def _find_pretrained_layer(weight_name: str) -> int | None:
    if not weight_name.startswith(PRETRAINED_PREFIXES):
        return None
    number = LAYER_NUMBER.search(weight_name)
    return int(number[1]) if number else 0
