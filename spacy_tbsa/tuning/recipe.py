"""The hyperparameters of fine-tuning."""

import math
from dataclasses import dataclass

from ..errors import TbsaError

SMALL_MODEL_WEIGHT_COUNT = 13_000_000  # about those of `default`


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of fine-tuning.

    Attributes:
        learn_rate: The peak learning rate of the heads.
        warmup_share: The share of the steps over which the rate rises. It then falls to zero.
        transformer_factor: The rate of a transformer's top layer, relative to `learn_rate`. A
            model with more than `SMALL_MODEL_WEIGHT_COUNT` trainable weights gets less, by the
            square root of the ratio.
        dropout: The dropout rate.
        small_data: Up to this many texts get `small_data_epochs` and `small_data_batch_size`. More
            get fewer epochs and larger batches, each by the square root of the ratio, as far as
            `least_epochs` and `largest_batch_size`.
        epochs: Overrides that rule.
        layer_decay: The rate of each transformer layer, relative to that of the one above.
        replay_ratio: The number of general sentences in an epoch, relative to that of the texts.
        swap_share: The probability that a text is shown with the targets of other texts.
        fold_count: The number of folds in cross-validation.
    """

    learn_rate: float = 3e-3
    warmup_share: float = 0.1
    transformer_factor: float = 0.1
    dropout: float = 0.1
    small_data: int = 200
    small_data_epochs: int = 8
    small_data_batch_size: int = 8
    least_epochs: int = 3
    largest_batch_size: int = 32
    epochs: int | None = None
    layer_decay: float = 1.0
    replay_ratio: float = 0.25
    swap_share: float = 0.4
    fold_count: int = 3

    def __post_init__(self) -> None:
        if self.epochs is not None and self.epochs < 1:
            raise TbsaError(f"`epochs` must be at least 1, not {self.epochs}.")
        if self.fold_count < 2:
            raise TbsaError(f"`fold_count` must be at least 2, not {self.fold_count}.")

    def compute_transformer_factor(self, weight_count: int) -> float:
        """Return `transformer_factor` for a model with `weight_count` trainable weights."""
        return self.transformer_factor / math.sqrt(max(1, weight_count / SMALL_MODEL_WEIGHT_COUNT))

    def compute_schedule(self, text_count: int) -> tuple[int, int]:
        """Return the number of epochs, and of batches in each, for `text_count` training texts."""
        scale = math.sqrt(max(1, text_count / self.small_data))
        epoch_count = self.epochs or max(self.least_epochs, round(self.small_data_epochs / scale))
        batch_size = min(self.largest_batch_size, round(self.small_data_batch_size * scale))
        return epoch_count, math.ceil(text_count / batch_size)
