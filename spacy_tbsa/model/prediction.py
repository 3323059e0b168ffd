"""From words to scored spans: running the batches, and choosing among overlapping spans."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import pairwise, starmap

import numpy as np
import torch

from .architecture import POLARITY_KINDS, EncodedBatch, SpanModel
from .encoders.base import Mode
from .gold import COLUMN_COUNT, LINK, NO_LINK, PROBABILITIES, SPAN, SpanTables
from .parallel import limit_threads_after_fork, map_batches
from .windows import WINDOW_SIZE, Batch, Windows
from .words import Words

# Less likely spans add nothing to a likelier one that they overlap.
MIN_POOLED_PROBABILITY = 0.02
POOLED_PROBABILITY, KIND = COLUMN_COUNT, COLUMN_COUNT + 1  # the extra columns of a `WordTable`
PROBABILITY = PROBABILITIES.start
POLARITY = slice(PROBABILITY + 1, COLUMN_COUNT)

type WordTable = np.ndarray
"""All texts' spans, by kind and then in text order. Spans and links are first and last words, and
not offsets. A kind is an index into the model's `kinds`."""
type _SpanReader = Callable[[EncodedBatch], WordTable]


def predict_spans(model: SpanModel, words: Words, *, threshold: float, fast: bool) -> WordTable:
    """Return the spans that reach `threshold`, in text order and never overlapping.

    With `fast`, the model runs in int8 on a CPU and in float16 on a GPU.
    """
    pool = model.settings.pool_boundaries
    min_probability = min(threshold, MIN_POOLED_PROBABILITY) if pool else threshold

    def read_spans(encoded: EncodedBatch) -> WordTable:
        spans, probability = _detect_spans(encoded, min_probability)
        # Each kind and window gets its own range of positions, so one pass resolves them all.
        window_count, word_count = encoded.batch.layout.shape
        first, last = spans[2:] + (spans[0] * window_count + spans[1]) * word_count
        kept, pooled = _resolve_overlaps(first, last, probability, pool=pool)
        is_found = pooled >= threshold
        kept = kept[is_found]
        return _create_table(encoded, spans[:, kept], probability[kept], pooled[is_found])

    table = _run_batches(model, words, read_spans, fast)
    if len(words) <= WINDOW_SIZE:
        return table
    # Spans from two windows of one long sentence may still overlap.
    first, last = (table[:, SPAN].T + table[:, KIND] * len(words)).astype(np.int64)
    if (first[1:] <= last[:-1]).any():
        return table[_resolve_overlaps(first, last, table[:, PROBABILITY])[0]]
    return table


def predict_soft_labels(
    model: SpanModel, words: Words, *, min_probability: float, fast: bool
) -> list[SpanTables]:
    """Return, for each text, every span that reaches `min_probability`, as gold to learn from."""

    def read_spans(encoded: EncodedBatch) -> WordTable:
        return _create_table(encoded, *_detect_spans(encoded, min_probability))

    table, kinds = _run_batches(model, words, read_spans, fast), model.settings.kinds
    labels = table[:, :COLUMN_COUNT].astype(np.float32)
    labels[:, : LINK.stop] = convert_to_offsets(table, words)
    by_text = group_rows(labels, table, words, len(kinds))
    return [dict(zip(kinds, groups, strict=True)) for groups in by_text]


def classify_given_spans(
    model: SpanModel, words: Words, offsets: Sequence[Sequence[tuple[int, int]]], *, fast: bool
) -> WordTable:
    """Return each text's spans at `offsets` as targets. Those that cover no word are left out."""
    shifted = [
        (start + shift, end + shift)
        for shift, spans in zip(words.text_offsets.tolist(), offsets, strict=False)
        for start, end in sorted(spans)
    ]
    covering = words.find_covering_words(np.array(shifted, dtype=np.int64).reshape(-1, 2))
    first, last = covering[covering[:, 0] <= covering[:, 1]].T

    def read_spans(encoded: EncodedBatch) -> WordTable:
        rows, indices = encoded.batch.select_spans(first)
        start = encoded.batch.start[rows]
        spans = [np.zeros_like(rows), rows, first[indices] - start, last[indices] - start]
        return _create_table(encoded, np.stack(spans))

    return _run_batches(model, words, read_spans, fast)


def convert_to_offsets(table: np.ndarray, words: Words) -> np.ndarray:
    """(N, 4): the offsets of the span and link of each row of `table`, in the row's own text."""
    indices = table[:, : LINK.stop].astype(np.int64)
    offsets = words.start[indices]
    offsets[:, 1::2] = words.end[indices[:, 1::2]]
    offsets -= words.text_offsets[words.find_texts(indices[:, :1])]
    return np.where(indices < 0, NO_LINK, offsets)


def group_rows[Rows: (list, np.ndarray)](
    rows: Rows, table: WordTable, words: Words, kind_count: int
) -> Iterator[tuple[Rows, ...]]:
    """Yield, for each text, its part of `rows` for each kind. `rows` are parallel to `table`."""
    positions = table[:, KIND] * len(words) + table[:, 0]
    kind_starts = np.arange(0, kind_count)[:, None] * len(words)
    bounds = positions.searchsorted(kind_starts + words.text_bounds).tolist()
    return zip(*([rows[a:b] for a, b in pairwise(row)] for row in bounds), strict=True)


def _run_batches(model: SpanModel, words: Words, read_spans: _SpanReader, fast: bool) -> WordTable:
    if not len(words):
        return np.zeros((0, KIND + 1))
    device = model.device.type
    mode = Mode(int8=fast and device == "cpu", half_precision=fast and device == "cuda")
    uses_torch = not (mode.int8 and model.is_exportable and model.encoder.is_exportable)
    limit_threads_after_fork()
    batches, encode_batch = model.plan_batches(Windows(words), mode)

    def run_batch(batch: Batch) -> WordTable:
        with torch.inference_mode() if uses_torch else nullcontext():
            return read_spans(encode_batch(batch))

    if len(batches[0].windows) == 1:
        return run_batch(batches[0])
    parallel = device == "cpu" and model.encoder.thread_safe
    parts = map_batches(run_batch, batches, parallel=parallel, uses_torch=uses_torch)
    table = np.concatenate(parts)
    return table[np.lexsort((table[:, 1], table[:, 0], table[:, KIND]))]


def _detect_spans(encoded: EncodedBatch, min_probability: float) -> list[np.ndarray]:
    """The spans that are likely enough and their probabilities: see `steps.find_candidates`."""
    limit = np.array([min_probability], dtype=np.float32)
    with encoded.model.select_precision(encoded.mode):
        return encoded.run_step("detect", encoded.batch.max_lengths, limit)


def _create_table(
    encoded: EncodedBatch,
    spans: np.ndarray,
    probability: np.ndarray | float = 1.0,
    pooled_probability: np.ndarray | float = 1.0,
) -> WordTable:
    """Classify `spans`, which are shaped like those of `_detect_spans`."""
    kinds, starts = encoded.model.settings.kinds, encoded.batch.start[spans[1], None]
    table = np.ones((len(starts), KIND + 1))
    table[:, SPAN], table[:, LINK], table[:, KIND] = starts + spans[2:].T, NO_LINK, spans[0]
    table[:, PROBABILITY], table[:, POOLED_PROBABILITY] = probability, pooled_probability
    bounds = spans[0].searchsorted(range(len(kinds) + 1)).tolist()
    for kind, rows in zip(kinds, starmap(slice, pairwise(bounds)), strict=True):
        if kind in POLARITY_KINDS and rows.start < rows.stop:
            fields = encoded.create_span_fields(*spans[1:, rows])
            table[rows, POLARITY], *links = encoded.run_step(f"label_{kind}", *fields)
            for link in links:
                table[rows, LINK] = np.where(link < 0, NO_LINK, link + starts[rows])
    return table


def _resolve_overlaps(
    first: np.ndarray, last: np.ndarray, probability: np.ndarray, *, pool: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Where spans overlap, the likelier wins. Return the winners' indices and probabilities.

    With `pool` a winner gains its rivals' probability, so that a span is not lost because two
    of its boundaries are about as likely.
    """
    firsts, lasts, probabilities = first.tolist(), last.tolist(), probability.tolist()
    owners: dict[int, int] = {}
    winners: dict[int, float] = {}
    for index in (-probability).argsort(kind="stable").tolist():
        covered = range(firsts[index], lasts[index] + 1)
        for word in covered:
            if word in owners:
                winners[owners[word]] += pool * probabilities[index]
                break
        else:
            owners.update(dict.fromkeys(covered, index))
            winners[index] = probabilities[index]
    kept = sorted(winners)
    return np.array(kept, dtype=np.int64), np.array([min(winners[index], 1.0) for index in kept])
