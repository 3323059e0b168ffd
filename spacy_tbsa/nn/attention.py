"""The location-weighted, span-aware attention."""

import torch
from torch import Tensor, nn

from .spans import Spans


class SpanAttention(nn.Module):
    """The context of each span.

        e_t  = (1 - l_t / T) h_t
        a    = softmax_t(tanh(e_t W s_ij + b))
        c_ij = sum_t(a_t e_t)

    l_t is the distance to the span and T the unpadded length. The location weight is a scalar,
    so it scales the two matrix products and e is never built.

    states (B, T, D), lengths (B,), features (N, S) -> (N, D)
    """

    def __init__(self, *, span_width: int, width: int) -> None:
        super().__init__()
        self.bilinear = nn.Linear(span_width, width, bias=False)
        self.bias = nn.Parameter(torch.zeros(1))
        # Small scores keep tanh out of its flat ends at the start of training.
        nn.init.normal_(self.bilinear.weight, std=(span_width * width) ** -0.5)

    def forward(self, states: Tensor, lengths: Tensor, spans: Spans, features: Tensor) -> Tensor:
        positions = torch.arange(states.shape[1], device=states.device)
        length = lengths[spans.window, None]
        location = 1 - spans.compute_distances(positions).abs() / length
        affinity = spans.matmul(self.bilinear(features), states.transpose(1, 2))
        scores = torch.tanh(location * affinity + self.bias)
        attention = scores.masked_fill(positions >= length, -torch.inf).softmax(dim=1)
        return spans.matmul(attention * location, states)
