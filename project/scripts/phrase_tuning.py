"""Fine-tuning word vectors on groups of like phrases, so that their means suit topics.

A phrase's vector is the weighted sum of its words' vectors and of its word pairs' vectors. The
pairs carry idioms: neither word of "force closes" is like "crashes".
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, normalize, softplus

from spacy_tbsa.pretrained.embeddings import list_word_pairs, split_words

from .data.assets import read_lines

EPOCH_COUNT = 40
LEARN_RATE = 0.004
HIDDEN_WIDTH = 512
# An entry's own offset is often dropped, so that the shared network serves words without one.
OFFSET_DROPOUT = 0.5
OFFSET_PENALTY = 1e-4
DRIFT_PENALTY = 1.0
ANCHOR_COUNT = 1000
# The similarities that separate wordings and topics: see spacy_tbsa.analysis.topics.
WORDING_BOUNDARY, TOPIC_BOUNDARY = 0.6, 0.25
TEMPERATURE = 0.1
# Halfway back to the start, words give purer topics on dev than at either end.
START_SHARE = 0.5


class GroupedPhrase(NamedTuple):
    words: list[str]
    topic: int
    wording: int


class TunedTable(NamedTuple):
    """The words and then the word pairs, each with a unit vector and its weight in a phrase."""

    keys: list[str]
    vectors: np.ndarray
    weights: np.ndarray


def read_phrase_groups(paths: Iterable[Path]) -> list[list[GroupedPhrase]]:
    """Return the phrases of each file. A line is `topic: phrase, phrase`, all of one meaning."""
    domains = []
    for path in sorted(paths):
        topics: dict[str, int] = defaultdict(count().__next__)
        lines = (line.partition(":") for line in read_lines(path))
        domains.append(
            [
                GroupedPhrase(words, topics[topic], wording)
                for wording, (topic, _, phrases) in enumerate(lines)
                for words in map(split_words, phrases.split(","))
                if words
            ]
        )
    return domains


def tune_vectors(
    words: list[str],
    vectors: np.ndarray,
    weights: np.ndarray,
    domains: Sequence[Sequence[GroupedPhrase]],
) -> TunedTable:
    """Return the table of `words`, starting from `vectors` and `weights`, tuned on `domains`."""
    torch.manual_seed(0)
    pairs = {pair for phrases in domains for p in phrases for pair in list_word_pairs(p.words)}
    keys = [*words, *sorted(pairs)]
    table = _Table(torch.from_numpy(vectors), torch.from_numpy(weights), len(pairs))
    indices = {key: index for index, key in enumerate(keys)}
    batches = [_create_batch(phrases, indices) for phrases in domains]
    optimizer = torch.optim.Adam(table.network.parameters(), LEARN_RATE / 4)
    sparse_optimizer = torch.optim.SparseAdam([table.offsets.weight], LEARN_RATE)
    for epoch in range(EPOCH_COUNT):
        for batch in random.Random(epoch).sample(batches, len(batches)):
            _compute_loss(table, batch).backward()
            for each in (optimizer, sparse_optimizer):
                each.step()
                each.zero_grad()
    with torch.no_grad():
        tuned = table.eval()(torch.arange(len(keys)))
        start = (table.start * table.start_weights[:, None])[: len(words)]
        tuned[: len(words)].lerp_(start, START_SHARE)
    return TunedTable(keys, normalize(tuned).numpy(), tuned.norm(dim=1).numpy())


class _Batch(NamedTuple):
    rows: Tensor  # the table's rows that the phrases use
    counts: Tensor  # (phrases, rows), sparse
    is_same_topic: Tensor
    is_same_wording: Tensor


class _Table(nn.Module):
    """Row indices -> weighted vectors. A word pair starts at zero, and has only its offset."""

    def __init__(self, vectors: Tensor, weights: Tensor, pair_count: int) -> None:
        super().__init__()
        self.word_count, width = vectors.shape
        self.start = torch.cat([vectors, torch.zeros(pair_count, width)]).float()
        self.start_weights = torch.cat([weights, torch.ones(pair_count)]).float()
        # The last column of an offset is the logarithm of a factor on the weight.
        zeros = torch.zeros(len(self.start), width + 1)
        self.offsets = nn.Embedding.from_pretrained(zeros, freeze=False, sparse=True)
        output = nn.Linear(HIDDEN_WIDTH, width + 1)
        for parameter in output.parameters():
            nn.init.zeros_(parameter)
        self.network = nn.Sequential(nn.Linear(width, HIDDEN_WIDTH), nn.GELU(), output)

    def forward(self, rows: Tensor) -> Tensor:
        is_word = (rows < self.word_count)[:, None]
        is_kept = dropout(torch.ones(len(rows), 1), OFFSET_DROPOUT, self.training) > 0
        change = self.offsets(rows) * is_kept + self.network(self.start[rows] * 4) * is_word / 4
        vectors = self.start[rows] + change[:, :-1]
        weights = self.start_weights[rows, None] * (4 * change[:, -1:]).exp()
        return torch.where(is_word, normalize(vectors) * weights, vectors)


def _create_batch(phrases: Sequence[GroupedPhrase], indices: dict[str, int]) -> _Batch:
    phrases = [phrase for phrase in phrases if all(word in indices for word in phrase.words)]
    cells = [
        (number, indices[key])
        for number, phrase in enumerate(phrases)
        for key in (*phrase.words, *list_word_pairs(phrase.words))
    ]
    numbers, keys = torch.tensor(cells).T
    rows, columns = keys.unique(return_inverse=True)
    counts = torch.sparse_coo_tensor(
        torch.stack([numbers, columns]), torch.ones(len(cells)), check_invariants=True
    )
    topics, wordings = torch.tensor([phrase[1:] for phrase in phrases]).T
    return _Batch(rows, counts, topics == topics[:, None], wordings == wordings[:, None])


def _compute_loss(table: _Table, batch: _Batch) -> Tensor:
    vectors = normalize(torch.sparse.mm(batch.counts, table(batch.rows)))
    similarities = vectors @ vectors.T

    def compute_margin_loss(boundary: float, is_above: Tensor, is_below: Tensor) -> Tensor:
        margins = (similarities - boundary) / TEMPERATURE
        return softplus(-margins[is_above]).mean() + softplus(margins[is_below]).mean()

    is_other_wording = batch.is_same_topic & ~batch.is_same_wording
    # Words of all domains stay near their start, since most are in no group.
    anchors = torch.randint(table.word_count, (ANCHOR_COUNT,))
    drift = 1 - (normalize(table(anchors)) * table.start[anchors]).sum(dim=1).mean()
    return (
        compute_margin_loss(TOPIC_BOUNDARY, batch.is_same_topic, ~batch.is_same_topic)
        + compute_margin_loss(WORDING_BOUNDARY, batch.is_same_wording, is_other_wording)
        + DRIFT_PENALTY * drift
        + OFFSET_PENALTY * table.offsets(batch.rows).square().sum()
    )
