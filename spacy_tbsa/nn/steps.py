"""The steps of prediction after the encoder. Each is one graph on a CPU.

`heads` holds the heads and the adapter by name. states (B, T, D), lengths (B,)
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .pointer import decode_links
from .spans import Spans


def adapt_states(heads: Any, states: Tensor, mix: Tensor) -> tuple[Tensor]:
    """Return `states` for the `mix` (B, sources) of labelled sets."""
    return (heads["adapter"](states, mix),)


def find_candidates(
    heads: Any,
    states: Tensor,
    lengths: Tensor,
    max_lengths: Tensor,
    min_probability: Tensor,
    *,
    names: Sequence[str],
) -> tuple[Tensor, Tensor]:
    """Find the spans that reach `min_probability` (1,) in each of the heads with these `names`.

    `max_lengths` (B, T) is the length of the longest span that may start at each token.

    Returns:
        (4, N): each span's index in `names`, window, first and last token, sorted in that order;
        and (N,): its probability.
    """
    longest = max(heads[name].max_length for name in names)
    grids = [
        torch.nn.functional.pad(
            heads[name].detect_spans(states, lengths).float().sigmoid(),
            (0, longest - heads[name].max_length),
            value=-1.0,
        )
        for name in names
    ]
    probabilities = torch.stack(grids)
    fits = torch.arange(longest, device=states.device) < max_lengths[:, :, None]
    is_candidate = fits & (probabilities >= min_probability)
    cells = is_candidate.nonzero().T
    return torch.cat([cells[:3], cells[2:3] + cells[3:]]), probabilities.masked_select(is_candidate)


def label_spans(
    heads: Any, states: Tensor, lengths: Tensor, *span_fields: Tensor, name: str
) -> tuple[Tensor, ...]:
    """Classify the spans with these `Spans` fields, with the head `name`.

    Returns:
        The polarities' probabilities (N, 3), then the links (N, 2) if the head has a pointer.
    """
    polarity, link = heads[name].classify_spans(states, lengths, Spans(*span_fields))
    return (polarity.softmax(dim=1), *([] if link is None else [decode_links(link)]))
