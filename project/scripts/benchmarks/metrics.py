"""The metrics of the model card. docs/model-card.md defines them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean
from typing import Any

import numpy as np

from spacy_tbsa.corpus.labels import merge_targets
from spacy_tbsa.corpus.records import Offsets, Record
from spacy_tbsa.model.findings import REQUEST_LABEL, Finding, Findings
from spacy_tbsa.model.sentences import find_sentences
from spacy_tbsa.scoring import LabelledSpan, MatchCounts

from ..data.datasets import SEMEVAL_2014

# SemEval-2014 never marks the product itself, so neither side is scored on it.
PRODUCT_NAMES = frozenset(
    "laptop computer notebook netbook machine product pc mac macbook restaurant place spot".split()  # noqa: SIM905
)
POLAR_LABELS = ("positive", "negative")

type Predictions = Sequence[tuple[Record, Findings]]


def compute_cross_domain_f1(
    predictions: Mapping[str, Sequence[tuple[Record, Sequence[tuple]]]],
) -> float:
    """Return the mean F1 over the sets in `predictions`, on what their conventions agree about."""
    scores = []
    for name, pairs in predictions.items():
        counts = MatchCounts()
        for record, targets in pairs:
            gold = [(target.start, target.end, target.polarity) for target in record.targets]
            sides = (gold, [target[:3] for target in targets])
            counts.add(*(_select_comparable(side, record, name in SEMEVAL_2014) for side in sides))
        scores.append(counts.compute_scores()["f"])
    return mean(scores)


def compute_polar_target_f1(name: str, predictions: Predictions) -> float:
    """Return the cross-domain F1 of the one set `name`."""
    return compute_cross_domain_f1({name: [(r, findings.targets) for r, findings in predictions]})


def compute_target_f1(predictions: Predictions) -> float:
    """Return the exact-match F1 of targets, with all three labels."""
    counts = MatchCounts()
    for record, findings in predictions:
        counts.add(_get_gold_spans(record, "targets"), [target[:3] for target in findings.targets])
    return counts.compute_scores()["f"]


def compute_opinion_f1(predictions: Predictions, *, without_target: bool = False) -> float:
    """Return the F1 of polar opinions by overlap, or of only those `without_target`."""
    counts = MatchCounts()
    for record, findings in predictions:
        gold = [(o.start, o.end, o.polarity, None, o.target) for o in record.opinions or ()]
        sides: list[Any] = [gold, findings.opinions]
        counts.add_overlapping(
            *(
                [o[:3] for o in side if o[2] in POLAR_LABELS and not (without_target and o[4])]
                for side in sides
            )
        )
    return counts.compute_scores()["f"]


def compute_request_f1(predictions: Predictions) -> float:
    """Return the F1 of telling which sentences hold a request."""
    counts = MatchCounts()
    for record, findings in predictions:
        sentences = find_sentences(record.text)
        counts.add(
            *(
                [(*s, REQUEST_LABEL) for s in sentences if any(_overlaps(s, r) for r in requests)]
                for requests in (record.requests or (), findings.requests)
            )
        )
    return counts.compute_scores()["f"]


def collect_outcomes(predictions: Predictions, kind: str) -> tuple[list[float], list[bool]]:
    """Return the score of each finding of `kind`, and whether it is correct."""
    scores, outcomes = [], []
    for record, findings in predictions:
        gold = _get_gold_spans(record, kind)
        for finding in getattr(findings, kind):
            scores.append(finding.score)
            outcomes.append(finding[:3] in gold if kind == "targets" else _matches(finding, gold))
    return scores, outcomes


def compute_calibration_error(predictions: Predictions, kind: str, bin_count: int = 10) -> float:
    """Return the expected gap between the score of a finding of `kind` and its being correct."""
    scores, outcomes = collect_outcomes(predictions, kind)
    gaps, _ = np.histogram(scores, bin_count, range=(0, 1), weights=np.subtract(scores, outcomes))
    return float(np.abs(gaps).sum() / max(len(scores), 1))


def compute_balance(findings: Findings) -> int:
    """Return positive less negative, over the targets and the opinions with no target."""
    labels = [f.label for f in (*findings.targets, *(o for o in findings.opinions if not o.link))]
    return labels.count("positive") - labels.count("negative")


def compute_behaviour_accuracy(predictions: Predictions) -> float:
    """Return the share of texts in `predictions` that pass the behaviour test."""
    return mean(passes_behaviour_test(record, findings) for record, findings in predictions)


def passes_behaviour_test(record: Record, findings: Findings) -> bool:
    """Return whether all that `record` labels is overlapped, and nothing else of note is found."""
    targets = _get_gold_spans(record, "targets")
    polar_targets = [target for target in findings.targets if target.label in POLAR_LABELS]
    checks = [(targets, findings.targets), (polar_targets, targets)]
    if record.opinions is not None:
        opinions, requests = (_get_gold_spans(record, kind) for kind in ("opinions", "requests"))
        unlinked = [o for o in findings.opinions if o.label in POLAR_LABELS and not o.link]
        implicit = [(o.start, o.end, o.polarity) for o in record.opinions if not o.target]
        checks += [(implicit, findings.opinions), (unlinked, opinions)]
        checks += [(requests, findings.requests), (findings.requests, requests)]
    return all(_matches(span, others) for spans, others in checks for span in spans)


def _get_gold_spans(record: Record, kind: str) -> list[Any]:
    if kind == "requests":
        return [(start, end, REQUEST_LABEL) for start, end in record.requests or ()]
    spans = merge_targets(record) if kind == "targets" else record.opinions or ()
    return [(span.start, span.end, span.polarity) for span in spans]


def _select_comparable(spans: list[Any], record: Record, skip_products: bool) -> list[Any]:
    labels = defaultdict(set)
    for target in record.targets:
        labels[target.start, target.end].add(target.polarity)
    return [
        (start, end, polarity)
        for start, end, polarity in spans
        if polarity in POLAR_LABELS
        and len(labels[start, end]) < 2
        and "conflict" not in labels[start, end]
        and not (skip_products and record.text[start:end].lower().split()[-1] in PRODUCT_NAMES)
    ]


def _matches(span: LabelledSpan | Finding, others: Iterable[LabelledSpan | Finding]) -> bool:
    return any(other[2] == span[2] and _overlaps(span[:2], other[:2]) for other in others)


def _overlaps(first: Offsets, second: Sequence[Any]) -> bool:
    return first[0] < second[1] and second[0] < first[1]
