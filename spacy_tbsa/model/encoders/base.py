"""What the span model asks of a token encoder."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from torch import Tensor, nn

from ..layer import Array, TorchLayer
from ..windows import Batch, Windows
from .pieces import PieceSplitter


class Mode(NamedTuple):
    training: bool = False
    int8: bool = False  # on a CPU
    half_precision: bool = False  # in float16, on a GPU


class PreparedEncoder(NamedTuple):
    """An encoder made ready for one set of windows."""

    word_costs: np.ndarray
    encode_batch: Callable[[Batch], Array]  # (B, T, width)


class TokenEncoder(TorchLayer):
    """A layer from a batch of windows to a vector per word."""

    # Words or word pieces in a batch: enough to fill the processor, few enough to stay in cache.
    batch_budget = 1024
    thread_safe = True

    def __init__(self, name: str, layers: Sequence[Model] = ()) -> None:
        super().__init__(name, _forward, layers)
        self.is_exportable = not layers
        self._splitter: PieceSplitter | None = None

    @property
    def splitter(self) -> PieceSplitter:
        """The splitter of the current weights. A spaCy tok2vec has none."""
        tokenizer = self.shim.cfg["tokenizer"]
        if self._splitter is None or self._splitter.definition is not tokenizer["definition"]:
            self._splitter = PieceSplitter(**tokenizer)
        return self._splitter

    @property
    def width(self) -> int:
        raise NotImplementedError

    def initialize_weights(self, docs: Sequence[Doc]) -> None:
        """Create the starting weights for training on `docs`."""
        raise NotImplementedError

    def prepare_windows(self, windows: Windows, mode: Mode) -> PreparedEncoder:
        """Do the work that all batches of `windows` share."""
        raise NotImplementedError


def call_module(module: nn.Module, *inputs: Tensor) -> tuple[Tensor]:
    """Return the output of `module` for `inputs`, as a `ModuleFunction` does."""
    return (module(*inputs),)


def _forward(model: TokenEncoder, batch: Batch, is_train: bool) -> tuple[Tensor, Callable]:
    prepared = model.prepare_windows(batch.windows, Mode(training=is_train))
    states = model.create_tensor(prepared.encode_batch(batch))
    return states, states.backward
