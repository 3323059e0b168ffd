"""The training loss. Its targets are built in NumPy, so that a GPU never waits for the host."""

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ..nn.pointer import MASKED_LOGIT
from .architecture import KindScores, SpanModel, TrainingInput
from .gold import NO_LINK

# Mentions and a teacher's unlikely spans still teach the polarity that given spans need.
MIN_POLARITY_WEIGHT = 0.25
LINK_WEIGHT = 0.25


def compute_training_loss(model: SpanModel, inputs: TrainingInput, dropout: float) -> Tensor:
    """Run `model` on `inputs` with `dropout`, and return the loss per window.

    With a `consistency_weight` it runs twice, and the runs' divergence is added (R-Drop).
    """
    weight = model.settings.consistency_weight
    with model.enable_dropout(dropout):
        runs = [model.begin_update(inputs)[0] for _ in range(2 if weight else 1)]
    loss = compute_loss(model, runs[0])
    if weight:
        divergence = sum(_compute_divergence(model, *pair) for pair in zip(*runs, strict=True))
        loss = (loss + compute_loss(model, runs[1])) / 2 + weight * divergence / len(inputs.windows)
    return loss


def compute_loss(model: SpanModel, scores: list[KindScores]) -> Tensor:
    """Return the loss per window of the `scores` that `model` gave."""
    losses = [_compute_kind_loss(model, kind_scores) for kind_scores in scores]
    return sum(losses[1:], losses[0]) / len(scores[0].batch.windows)


def _compute_kind_loss(model: SpanModel, scores: KindScores) -> Tensor:
    """Cross-entropy summed over all spans: of being one, and of the gold spans' polarity.

    On hard labels the two add up to the paper's four-way cross-entropy.
    """
    batch, gold, rows, indices, log_odds, logits = scores
    probabilities = gold.probabilities[indices]
    first, extra = gold.first[indices] - batch.start[rows], (gold.last - gold.first)[indices]
    fits = extra < log_odds.shape[2]
    expected = np.zeros(log_odds.shape, dtype=np.float32)
    np.maximum.at(expected, (rows[fits], first[fits], extra[fits]), probabilities[fits, 0])
    is_labelled = gold.is_labelled[batch.windows.words.find_texts(batch.start)]
    counted = batch.create_candidate_mask(log_odds.shape[2]) & is_labelled[:, None, None]
    loss = binary_cross_entropy_with_logits(
        log_odds,
        model.create_tensor(expected),
        model.create_tensor(counted).float(),
        reduction="sum",
    )
    if logits is None:
        return loss
    polarity = model.create_tensor(probabilities[:, 1:])
    span_losses = cross_entropy(logits.polarity, polarity, reduction="none")
    if logits.link is not None:
        span_losses = span_losses + LINK_WEIGHT * _compute_link_losses(model, scores, logits.link)
    return loss + model.create_tensor(probabilities[:, 0].clip(MIN_POLARITY_WEIGHT)) @ span_losses


def _compute_link_losses(model: SpanModel, scores: KindScores, logits: Tensor) -> Tensor:
    """(N,), zero where the link is unknown, outside the window or inside the span."""
    link, start = scores.gold.link[scores.indices], scores.batch.start[scores.rows, None]
    columns = np.where(link == NO_LINK, 0, link - start + 1)
    is_inside = (link == NO_LINK) | ((link >= start) & (columns < logits.shape[2]))
    index = model.create_tensor(columns * is_inside)[:, :, None]
    is_reachable = logits.gather(2, index)[:, :, 0] > MASKED_LOGIT
    is_usable = (model.create_tensor(is_inside) & is_reachable).all(dim=1)
    return -logits.log_softmax(dim=2).gather(2, index).sum(dim=(1, 2)) * is_usable


def _compute_divergence(model: SpanModel, first: KindScores, second: KindScores) -> Tensor:
    """Half the symmetric KL divergence, which is (p - q) . (logit p - logit q) / 2."""
    mask = model.create_tensor(first.batch.create_candidate_mask(first.log_odds.shape[2]))
    a, b = first.log_odds, second.log_odds
    divergence = ((a.sigmoid() - b.sigmoid()) * (a - b) * mask).sum()
    if first.logits and second.logits:
        a, b = first.logits.polarity, second.logits.polarity
        divergence = divergence + ((a.softmax(dim=1) - b.softmax(dim=1)) * (a - b)).sum()
    return divergence / 2
