"""Scoring a pipeline on records, with bootstrap intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language

from ..corpus.labels import merge_targets
from ..corpus.records import Opinion, Record, Target
from ..model.findings import POLARITIES, REQUEST_LABEL
from ..pipelines import predict_findings
from ..scoring import MatchCounts
from .languages import check_languages

RESAMPLE_COUNT = 1000
CONFIDENCE = 0.95
MEASURE_TITLES = {
    "f": "F1",
    "p": "Precision",
    "r": "Recall",
    **{polarity: f"F1, {polarity}" for polarity in POLARITIES},
    "extraction_f": "F1, any polarity",
    "polarity_acc": "Polarity accuracy",
    "opinions_f": "Opinion overlap F1",
    "requests_f": "Request overlap F1",
}
# The measure that summarises each field of `Record`.
MEASURE_BY_KIND = {"targets": "f", "opinions": "opinions_f", "requests": "requests_f"}


class Estimate(NamedTuple):
    """A `value` from 0 to 1, with the bounds of its confidence interval."""

    value: float
    low: float
    high: float

    def format(self, sign: str = "") -> str:
        """Return the three as percentages. `sign` is that of a format specification."""
        value, low, high = (f"{100 * share:{sign}.1f}" for share in self)
        return f"{value:>5}  ({low} to {high})"


@dataclass
class Evaluation:
    """The `gold` and the `predicted` record of each text.

    A target is correct if its offsets and polarity are. An opinion is correct if it overlaps a gold
    one of its polarity, and a request if it overlaps a gold one.
    """

    gold: Sequence[Record]
    predicted: Sequence[Record]

    @property
    def scores(self) -> dict[str, Any]:
        """The targets' scores, named as by the component's scorer: `f`, `p`, `r` and so on."""
        counts = MatchCounts()
        for gold, predicted in zip(self.gold, self.predicted, strict=True):
            counts.add(list_spans(gold, "targets"), list_spans(predicted, "targets"))
        return counts.compute_scores()

    @property
    def kinds(self) -> list[str]:
        """The keys of `MEASURE_BY_KIND` of which there is a gold span."""
        return [kind for kind in MEASURE_BY_KIND if any(getattr(r, kind) for r in self.gold)]

    def estimate(self, measure: str = "f") -> Estimate:
        """Return `measure`, a key of `MEASURE_TITLES`, with its interval."""
        return _summarize_samples(self._samples[measure])

    def estimate_gain(self, baseline: Evaluation, measure: str = "f") -> Estimate:
        """Return `measure` minus that of `baseline`. The resamples are paired."""
        if [record.text for record in self.gold] != [record.text for record in baseline.gold]:
            raise ValueError("`baseline` must be an evaluation of the same texts.")
        return _summarize_samples(self._samples[measure] - baseline._samples[measure])

    @cached_property
    def _samples(self) -> dict[str, np.ndarray]:
        """Each measure on the texts as they are, and then on each resample of whole texts."""
        pairs = zip(self.gold, self.predicted, strict=True)
        fractions: np.ndarray = np.array([[*_count_matches(*pair)] for pair in pairs], dtype=float)
        size, random = len(fractions), np.random.default_rng(0)
        fractions = fractions.reshape(size, 2 * len(MEASURE_TITLES))
        totals = np.array(
            [fractions.sum(axis=0)]
            + [
                np.bincount(random.integers(max(size, 1), size=size), minlength=size) @ fractions
                for _ in range(RESAMPLE_COUNT)
            ]
        )
        # A resample without any span of some kind says nothing about that kind.
        with np.errstate(invalid="ignore"):
            return dict(zip(MEASURE_TITLES, (totals[:, ::2] / totals[:, 1::2]).T, strict=True))


def evaluate(nlp: Language, records: Sequence[Record]) -> Evaluation:
    """Compare the predictions of `nlp` with the labels of `records`.

    Raises:
        TbsaError: Most of the texts are in a language that needs the multilingual weights.
    """
    check_languages(nlp, [record.text for record in records])
    return Evaluation(records, predict_records(nlp, [record.text for record in records]))


def predict_records(nlp: Language, texts: Sequence[str]) -> list[Record]:
    """Return `texts` labelled with the findings of `nlp`."""
    return [
        Record(
            text,
            tuple(Target(t.start, t.end, t.label, t.link) for t in findings.targets),
            opinions=tuple(Opinion(o.start, o.end, o.label, o.link) for o in findings.opinions),
            requests=tuple((request.start, request.end) for request in findings.requests),
        )
        for text, findings in zip(texts, predict_findings(nlp, texts), strict=True)
    ]


def list_spans(record: Record, kind: str) -> list[tuple[int, int, str]]:
    """Return the (start, end, label) of each span of `record` of `kind`, a field of `Record`."""
    if kind == "requests":
        return [(start, end, REQUEST_LABEL) for start, end in record.requests or ()]
    spans = merge_targets(record) if kind == "targets" else record.opinions or ()
    return [(span.start, span.end, span.polarity) for span in spans]


def _count_matches(gold: Record, predicted: Record) -> Iterator[tuple[float, float]]:
    """Yield one text's (numerator, denominator) of each of `MEASURE_TITLES`, in order."""
    counts = MatchCounts()
    counts.add(list_spans(gold, "targets"), list_spans(predicted, "targets"))
    correct_count, span_count = counts.correct.total(), (counts.gold + counts.predicted).total()
    yield 2 * correct_count, span_count
    yield correct_count, counts.predicted.total()
    yield correct_count, counts.gold.total()
    for polarity in POLARITIES:
        yield 2 * counts.correct[polarity], counts.gold[polarity] + counts.predicted[polarity]
    yield 2 * counts.extracted, span_count
    yield correct_count, counts.extracted
    for kind in ("opinions", "requests"):
        counts = MatchCounts()
        if getattr(gold, kind) is not None:
            counts.add_overlapping(list_spans(gold, kind), list_spans(predicted, kind))
        yield 2 * counts.correct.total(), (counts.gold + counts.predicted).total()


def _summarize_samples(samples: np.ndarray) -> Estimate:
    if np.isnan(samples[0]):
        return Estimate(0.0, 0.0, 0.0)
    tail = (1 - CONFIDENCE) / 2
    return Estimate(float(samples[0]), *np.nanquantile(samples, [tail, 1 - tail]).tolist())
