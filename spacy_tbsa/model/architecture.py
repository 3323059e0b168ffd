"""The span model as a Thinc architecture."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, set_dropout_rate
from torch import Tensor, nn

from ..errors import TbsaError
from ..nn import steps
from ..nn.head import SourceAdapter, SpanHead, SpanLogits, TwoStepHead
from ..nn.pointer import MAX_LINK_LENGTH
from ..nn.spans import SpanEncoder, Spans, group_spans
from .encoders.base import Mode, TokenEncoder
from .encoders.tok2vec import Tok2VecEncoder
from .gold import GoldSpans
from .layer import Array, ModuleFunction, TorchLayer, convert_to_array
from .windows import MAX_SPAN_LENGTH, Batch, Windows
from .words import Words

# Built when there are neither `weights` nor a `model` block. It needs no download.
PLAIN_ARCHITECTURE = {
    "@architectures": "spacy_tbsa.SpanModel.v1",
    "tok2vec": {"@architectures": "spacy_tbsa.BiLSTM.v1"},
}
# The name of each kind's head in saved weights.
HEAD_NAMES = {"targets": "head", "opinions": "opinion_head", "requests": "request_head"}
MAX_LENGTHS = {"opinions": MAX_LINK_LENGTH, "requests": MAX_SPAN_LENGTH}
POLARITY_KINDS = ("targets", "opinions")
# A batch that fills a GPU, as a multiple of one that stays in a CPU's cache.
GPU_BUDGET_FACTOR = 96


@dataclass(frozen=True)
class ModelSettings:
    """The settings of a `SpanModel` besides its encoder. docs/component.md defines them."""

    max_span_length: int
    hidden_width: int | None
    boundary: bool = True
    merged: bool = True
    attention: bool = True
    pointer: bool = True
    kinds: tuple[str, ...] = ("targets",)
    normalize: bool = False
    pool_boundaries: bool = False
    sources: dict[str, float] = field(default_factory=dict)
    bfloat16: bool = False
    consistency_weight: float = 0.0


def build_span_model(
    tok2vec: Model,
    max_span_length: int = 8,
    boundary: bool = True,
    merged: bool = True,
    attention: bool = True,
    hidden_width: int | None = 128,
    opinions: bool = False,
    sources: dict[str, float] | None = None,
    bfloat16: bool = False,
    consistency_weight: float = 0.0,
) -> Model:
    """Build `spacy_tbsa.SpanModel.v1`, which finds targets among spaCy's tokens."""
    settings = ModelSettings(
        max_span_length,
        hidden_width,
        boundary,
        merged,
        attention,
        pointer=opinions,
        sources=dict(sorted((sources or {}).items())),
        bfloat16=bfloat16,
        consistency_weight=consistency_weight,
    )
    return SpanModel(tok2vec, settings)


def build_span_model_v2(
    tok2vec: Model,
    max_span_length: int = 8,
    hidden_width: int = 128,
    normalize: bool = True,
    sources: dict[str, float] | None = None,
    bfloat16: bool = False,
    consistency_weight: float = 0.0,
) -> Model:
    """Build `spacy_tbsa.SpanModel.v2`, which finds targets, opinions and requests."""
    settings = ModelSettings(
        max_span_length,
        hidden_width,
        kinds=tuple(HEAD_NAMES),
        normalize=normalize,
        pool_boundaries=True,
        sources=dict(sorted((sources or {}).items())),
        bfloat16=bfloat16,
        consistency_weight=consistency_weight,
    )
    return SpanModel(tok2vec, settings)


class EncodedBatch(NamedTuple):
    """A batch after the encoder."""

    model: SpanModel
    mode: Mode
    batch: Batch
    states: Array  # (B, T, D)

    def create_span_fields(
        self, rows: np.ndarray, first: np.ndarray, last: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Return the fields of `Spans`, for sorted `rows` and positions in their windows."""
        # A given span may outrun its window, and is then judged by the part inside.
        last = np.minimum(last, self.batch.lengths[rows] - 1)
        return rows, first, last, *group_spans(rows, len(self.batch.lengths))

    def run_step(self, name: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """Return the outputs of the model's function `name` for these states and `inputs`."""
        arguments = (self.states, self.batch.lengths, *inputs)
        outputs = self.model.run_function(name, arguments, int8=self.mode.int8)
        return [*map(convert_to_array, outputs)]


class TrainingInput(NamedTuple):
    windows: Windows
    gold: dict[str, GoldSpans]
    sources: Sequence[str | None] = ()  # the labelled set of each text


class KindScores(NamedTuple):
    """One head's output for one training batch."""

    batch: Batch
    gold: GoldSpans
    rows: np.ndarray  # of the gold spans in this batch: their windows,
    indices: np.ndarray  # and their indices in `gold`
    log_odds: Tensor
    logits: SpanLogits | None


class SpanModel(TorchLayer):
    """`TrainingInput` -> a list of `KindScores`. The backward callback takes their loss."""

    def __init__(self, tok2vec: Model, settings: ModelSettings) -> None:
        if not 1 <= settings.max_span_length <= MAX_SPAN_LENGTH:
            raise TbsaError(
                f"`max_span_length` must be from 1 to {MAX_SPAN_LENGTH}, "
                f"not {settings.max_span_length}."
            )
        encoder = tok2vec if isinstance(tok2vec, TokenEncoder) else Tok2VecEncoder(tok2vec)
        if settings.normalize and encoder.layers:
            raise TbsaError(
                "A spaCy tok2vec reads spaCy's tokens, so it needs `normalize = false`."
            )
        super().__init__("span_tbsa", _forward, [encoder])
        self.encoder = encoder
        self.settings = settings
        # The paper's head lists all spans before it scores them, which cannot be traced.
        self.is_exportable = bool(settings.hidden_width)
        lengths = {**MAX_LENGTHS, "targets": settings.max_span_length}
        self.max_lengths = {kind: lengths[kind] for kind in settings.kinds}

    def build_module(self, facts: dict[str, Any]) -> nn.Module:
        settings, modules = self.settings, nn.ModuleDict()
        for kind, max_length in self.max_lengths.items():
            has_polarity = kind in POLARITY_KINDS
            arguments = {
                "width": facts["width"],
                "max_length": max_length,
                "encoder": SpanEncoder(boundary=settings.boundary, merged=settings.merged),
                # An opinion holds its own polarity, so it needs no attention.
                "attention": settings.attention and kind == "targets",
                "pointer": settings.pointer and has_polarity,
            }
            if width := settings.hidden_width:
                width = width if has_polarity else width // 2
                head: SpanHead = TwoStepHead(hidden_width=width, polarity=has_polarity, **arguments)
            else:
                head = SpanHead(**arguments)
            modules[HEAD_NAMES[kind]] = head
        if settings.sources:
            modules["adapter"] = SourceAdapter(sources=len(settings.sources), width=facts["width"])
        return modules

    def describe_graphs(self) -> str:
        return f"{super().describe_graphs()} {self.settings}"

    def list_functions(self) -> dict[str, ModuleFunction]:
        names = {kind: HEAD_NAMES[kind] for kind in self.settings.kinds}
        states = np.zeros((1, 1, self.shim.cfg["width"]), dtype=np.float32)
        indices, scalar = np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.float32)
        functions = {
            "detect": ModuleFunction(
                partial(steps.find_candidates, names=[*names.values()]),
                (states, indices + 1, indices[None] + 1, scalar),
            )
        }
        for kind in filter(names.__contains__, POLARITY_KINDS):
            functions[f"label_{kind}"] = ModuleFunction(
                partial(steps.label_spans, name=names[kind]),
                (states, indices + 1, indices, indices, indices, indices[None], indices),
            )
        if self.settings.sources:
            mix = np.zeros((1, len(self.settings.sources)), dtype=np.float32)
            functions["adapt"] = ModuleFunction(steps.adapt_states, (states, mix))
        return functions

    def initialize_weights(self, docs: Sequence[Doc]) -> None:
        """Create the starting weights for training on `docs`."""
        self.encoder.initialize_weights(docs)
        self.shim.create_module({"width": self.encoder.width})

    def read_words(self, inputs: Sequence[Doc] | Sequence[str]) -> Words:
        """Return the words of `inputs`, which may be strings if the model normalises."""
        if not self.settings.normalize:
            return Words.from_docs([doc for doc in inputs if isinstance(doc, Doc)])
        texts = [item if isinstance(item, str) else item.text for item in inputs]
        return Words.from_texts(texts, self.encoder.splitter.split_run)

    @contextmanager
    def enable_dropout(self, rate: float) -> Iterator[None]:
        """Put the modules in training mode, with dropout at `rate`, inside the block."""
        set_dropout_rate(self, rate)
        modules = nn.ModuleList([self.shim.get_module(), self.encoder.shim.get_module()])
        for module in modules.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate
        modules.train()
        try:
            yield
        finally:
            modules.eval()

    def plan_batches(
        self, windows: Windows, mode: Mode, sources: Sequence[str | None] = ()
    ) -> tuple[list[Batch], Callable[[Batch], EncodedBatch]]:
        """Return the batches of `windows`, and the function that encodes one."""
        prepared = self.encoder.prepare_windows(windows, mode)

        def encode_batch(batch: Batch) -> EncodedBatch:
            with self.select_precision(mode):
                states = prepared.encode_batch(batch)
            if not isinstance(states, np.ndarray):
                states = states.float()
            if self.settings.sources:
                inputs = (states, self._mix_sources(sources, batch))
                [states] = self.run_function("adapt", inputs, int8=mode.int8)
            return EncodedBatch(self, mode, batch, states)

        # A backward pass has fixed costs per batch that outweigh the cache.
        factor = (8 if mode.training else 1) if self.device.type == "cpu" else GPU_BUDGET_FACTOR
        budget = self.encoder.batch_budget * factor
        return [*windows.create_batches(prepared.word_costs, budget)], encode_batch

    def select_precision(self, mode: Mode) -> AbstractContextManager:
        """Return the autocast context for `mode` on this model's device."""
        if mode.training and self.settings.bfloat16 and _has_bfloat16(self.device):
            return torch.autocast(self.device.type, dtype=torch.bfloat16)
        if mode.half_precision:
            return torch.autocast(self.device.type, dtype=torch.float16)
        return nullcontext()

    def _mix_sources(self, sources: Sequence[str | None], batch: Batch) -> np.ndarray:
        """A window's own labelled set if it has one, and otherwise the configured blend."""
        blend = self.settings.sources
        mix = np.tile(np.array([*blend.values()], dtype=np.float32), (len(batch.start), 1))
        if sources:
            for row, text_index in enumerate(batch.windows.words.find_texts(batch.start)):
                if sources[text_index] in blend:
                    mix[row] = [name == sources[text_index] for name in blend]
        return mix


def _has_bfloat16(device: torch.device) -> bool:
    # Without the instructions, bfloat16 is emulated and slower than float32.
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device.type == "cuda" and torch.cuda.is_bf16_supported()


def _forward(
    model: SpanModel, inputs: TrainingInput, is_train: bool
) -> tuple[list[KindScores], Callable]:
    scores: list[KindScores] = []
    with torch.set_grad_enabled(is_train):
        batches, encode_batch = model.plan_batches(inputs.windows, Mode(is_train), inputs.sources)
        for encoded in map(encode_batch, batches):
            scores += [_score_kind(encoded, kind, gold) for kind, gold in inputs.gold.items()]
    return scores, Tensor.backward


def _score_kind(encoded: EncodedBatch, kind: str, gold: GoldSpans) -> KindScores:
    model, mode, batch, states = encoded
    head, lengths = model.shim.get_module()[HEAD_NAMES[kind]], model.create_tensor(batch.lengths)
    rows, indices = batch.select_spans(gold.first)
    logits = None
    if kind in POLARITY_KINDS and len(rows):
        start = batch.start[rows]
        first, last = gold.first[indices] - start, gold.last[indices] - start
        spans = Spans(*map(model.create_tensor, encoded.create_span_fields(rows, first, last)))
        logits = head.classify_spans(states, lengths, spans)
    with model.select_precision(mode):
        log_odds = head.detect_spans(states, lengths).float()
    return KindScores(batch, gold, rows, indices, log_odds, logits)
