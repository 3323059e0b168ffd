"""From token states to labels: span encoder, attention and output layer together.

A head answers two questions, so that one loss and one decoder serve every kind of span:
`detect_spans` gives every span's log-odds of being one, and `classify_spans` the polarity of
chosen spans. The paper's four-way softmax factors exactly into those two.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .attention import SpanAttention
from .indexing import split_columns
from .pointer import SpanPointer
from .spans import SpanEncoder, Spans, create_span_grid

POLARITY_COUNT = 3
# Few spans are targets. Starting there spares the first updates from learning it.
PRIOR_LOG_ODDS = -4.0


class SpanLogits(NamedTuple):
    polarity: Tensor  # (N, 3)
    link: Tensor | None  # (N, 2, 1 + T)


class SpanHead(nn.Module):
    """The paper's head: y = softmax(W_y [s_ij ; c_ij] + b_y) over three polarities and O.

    With `pointer`, the words that a span points at join c_ij.
    """

    def __init__(
        self, *, width: int, max_length: int, encoder: SpanEncoder, attention: bool, pointer: bool
    ) -> None:
        super().__init__()
        self.max_length = max_length
        self.encoder = encoder
        sizes = {"span_width": encoder.parts * width, "width": width}
        self.attention = SpanAttention(**sizes) if attention else None
        self.pointer = SpanPointer(**sizes) if pointer else None
        self.feature_width = (encoder.parts + attention + pointer) * width
        self.output: nn.Module | None = nn.Linear(self.feature_width, POLARITY_COUNT + 1)

    def detect_spans(self, states: Tensor, lengths: Tensor) -> Tensor:
        """(B, T, D) -> (B, T, L). Cells that run past their window are meaningless."""
        grid = create_span_grid(lengths, states.shape[1], self.max_length)
        logits, _ = self._compute_logits(states, lengths, Spans.from_grid(grid))
        log_odds = logits[:, :-1].logsumexp(dim=1) - logits[:, -1]
        return log_odds.new_zeros(grid.shape).masked_scatter(grid, log_odds)

    def classify_spans(self, states: Tensor, lengths: Tensor, spans: Spans) -> SpanLogits:
        """The `spans` may be of any length."""
        logits, link = self._compute_logits(states, lengths, spans)
        return SpanLogits(logits[:, :POLARITY_COUNT], link)

    def _compute_logits(self, states: Tensor, lengths: Tensor, spans: Spans) -> SpanLogits:
        assert self.output is not None
        features = self.encoder(states, spans)
        parts, link = [features], None
        if self.attention is not None:
            parts.append(self.attention(states, lengths, spans, features))
        if self.pointer is not None:
            link = self.pointer(states, lengths, spans, features)
            # Detached, so that training on data without links leaves the pointer as it is.
            pointed = link.detach().softmax(dim=2).mean(dim=1)[:, 1:]
            parts.append(spans.matmul(pointed, states))
        return SpanLogits(self.output(torch.cat(parts, dim=1)), link)


class TwoStepHead(SpanHead):
    """A small network on s_ij alone finds spans, so attention runs only on the few it finds.

    Without `polarity` the head only detects. `settings` are those of `SpanHead`.
    """

    def __init__(
        self, *, width: int, hidden_width: int, polarity: bool = True, **settings: Any
    ) -> None:
        super().__init__(width=width, **settings)
        self.projection = nn.Linear(width, self.encoder.parts * hidden_width)
        self.length_bias = nn.Parameter(torch.zeros(self.max_length, hidden_width))
        self.detector = nn.Linear(hidden_width, 1)
        nn.init.constant_(self.detector.bias, PRIOR_LOG_ODDS)
        self.output = None
        if polarity:
            self.output = nn.Sequential(
                nn.Linear(self.feature_width, hidden_width),
                nn.GELU(),
                nn.Linear(hidden_width, POLARITY_COUNT),
            )

    def detect_spans(self, states: Tensor, lengths: Tensor) -> Tensor:
        # Differences of prefix sums need more digits than bfloat16 has.
        hidden = self.encoder.project_spans(self.projection(states).float(), self.max_length)
        return self.detector(hidden.add_(self.length_bias).relu_()).squeeze(3)


class SourceAdapter(nn.Module):
    """A scale and a shift of the token states for each labelled set.

    Sets that disagree on what a target is then share the encoder without teaching it noise.
    states (B, T, D), mix (B, sources) -> (B, T, D)
    """

    def __init__(self, *, sources: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(sources, 2 * width))

    def forward(self, states: Tensor, mix: Tensor) -> Tensor:
        scale, shift = split_columns((mix @ self.table)[:, None], 2)
        return states * (1 + scale) + shift
