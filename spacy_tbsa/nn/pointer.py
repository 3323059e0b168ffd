"""Pointing from a span to the words that it is linked with: its opinion, or its target."""

import torch
from torch import Tensor, nn

from .indexing import select_following, split_columns
from .spans import Spans

MAX_LINK_LENGTH = 12
MAX_DISTANCE = 16
# Finite, so that a window with nothing outside the span still has a softmax.
MASKED_LOGIT = -1e4


class SpanPointer(nn.Module):
    """Scores each token as the first and as the last of the words that a span is linked with.

        score_t = (Q s_ij) . h_t / sqrt(D) + r[t - span]

    states (B, T, D), lengths (B,), features (N, S) -> (N, 2, 1 + T); column 0 is "no link".
    """

    def __init__(self, *, span_width: int, width: int) -> None:
        super().__init__()
        self.queries = nn.Linear(span_width, 2 * width)
        self.no_opinion = nn.Linear(span_width, 2)  # "no link"; the name is in saved weights
        self.distance_bias = nn.Parameter(torch.zeros(2 * MAX_DISTANCE + 1, 2))

    def forward(self, states: Tensor, lengths: Tensor, spans: Spans, features: Tensor) -> Tensor:
        positions = torch.arange(states.shape[1], device=states.device)
        offsets = spans.compute_distances(positions)
        queries = split_columns(self.queries(features) * int(states.shape[2]) ** -0.5, 2)
        scores = torch.stack(
            [spans.matmul(query, states.transpose(1, 2)) for query in queries], dim=1
        )
        distance = offsets.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        scores = scores + nn.functional.embedding(distance, self.distance_bias).transpose(1, 2)
        unusable = (offsets == 0) | (positions >= lengths[spans.window, None])
        scores = scores.masked_fill(unusable[:, None], MASKED_LOGIT)
        return torch.cat([self.no_opinion(features)[:, :, None], scores], dim=2)


def decode_links(logits: Tensor) -> Tensor:
    """(N, 2): the likeliest first and last token on one side of the span, or -1 for none."""
    last_logits = select_following(logits[:, 1, 1:], MAX_LINK_LENGTH)
    # A link may not run through a token that it cannot end on: the span's own.
    blocked = (last_logits == MASKED_LOGIT).long().cumsum(dim=2) > 0
    best_last, extra = last_logits.masked_fill(blocked, MASKED_LOGIT).max(dim=2)
    best, first = (logits[:, 0, 1:] + best_last).max(dim=1, keepdim=True)
    links = torch.cat([first, first + extra.gather(1, first)], dim=1)
    return links.masked_fill(best < logits[:, :, 0].sum(dim=1, keepdim=True), -1)
