"""The one scorer, on character offsets: exact match for targets, overlap for the other kinds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from .model.findings import get_span_keys

# The score that `spacy train` selects by. Its name does not depend on `spans_key`.
OVERALL_SCORE = "span_tbsa_score"

type LabelledSpan = tuple[int, int, str]


@dataclass
class MatchCounts:
    """Counts of gold, predicted and correct spans by label, added up text by text."""

    gold: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    correct: Counter[str] = field(default_factory=Counter)
    extracted: int = 0  # matched, whatever the label

    def add(self, gold: Collection[LabelledSpan], predicted: Collection[LabelledSpan]) -> None:
        """Count one text, in which a `predicted` span is correct if it equals a `gold` one."""
        gold, predicted = set(gold), set(predicted)
        extracted = {span[:2] for span in gold} & {span[:2] for span in predicted}
        self._add_counts(gold, predicted, gold & predicted, len(extracted))

    def add_overlapping(
        self, gold: Collection[LabelledSpan], predicted: Collection[LabelledSpan]
    ) -> None:
        """Count one text, in which a `predicted` span may match one overlapping `gold` span."""
        gold, predicted = set(gold), set(predicted)
        correct = [
            span
            for label in {span[2] for span in gold}
            for span in _match_overlapping(
                *([span for span in side if span[2] == label] for side in (gold, predicted))
            )
        ]
        self._add_counts(gold, predicted, correct, len(_match_overlapping([*gold], [*predicted])))

    def compute_scores(self) -> dict[str, Any]:
        """Return `p`, `r`, `f`, `per_type`, `extraction_f` and `polarity_acc`."""
        correct, predicted, gold = self.correct.total(), self.predicted.total(), self.gold.total()
        return {
            **compute_precision_recall_f1(correct, predicted, gold),
            "per_type": {
                label: compute_precision_recall_f1(
                    self.correct[label], self.predicted[label], self.gold[label]
                )
                for label in sorted(self.gold | self.predicted)
            },
            "extraction_f": compute_precision_recall_f1(self.extracted, predicted, gold)["f"],
            "polarity_acc": correct / self.extracted if self.extracted else 0.0,
        }

    def _add_counts(
        self,
        gold: Iterable[LabelledSpan],
        predicted: Iterable[LabelledSpan],
        correct: Iterable[LabelledSpan],
        extracted_count: int,
    ) -> None:
        self.gold.update(label for *_, label in gold)
        self.predicted.update(label for *_, label in predicted)
        self.correct.update(label for *_, label in correct)
        self.extracted += extracted_count


def compute_precision_recall_f1(correct: int, predicted: int, gold: int) -> dict[str, float]:
    """Return `p`, `r` and `f` from the counts of `correct`, `predicted` and `gold` spans."""
    return {
        "p": correct / predicted if predicted else 0.0,
        "r": correct / gold if gold else 0.0,
        "f": 2 * correct / (predicted + gold) if correct else 0.0,
    }


def score_examples(
    examples: Iterable[Example], *, spans_key: str = "targets", **_: Any
) -> dict[str, Any]:
    """Return scores named `spans_{key}_...` for the key of each kind under `spans_key`.

    A reference without a kind's key is unlabelled, and a kind that none has scores None.
    """
    keys = get_span_keys(spans_key)
    counts: dict[str, MatchCounts] = defaultdict(MatchCounts)
    for example in examples:
        for kind, key in keys.items():
            if key in example.reference.spans:
                add = counts[key].add if kind == "targets" else counts[key].add_overlapping
                add(_get_labelled_spans(example.y, key), _get_labelled_spans(example.x, key))
    scores = {
        f"spans_{key}_{name}": value if key in counts else None
        for key in keys.values()
        for name, value in counts.get(key, MatchCounts()).compute_scores().items()
    }
    f_scores = [scores[f"spans_{key}_f"] or 0.0 for key in counts if counts[key].gold]
    return {**scores, OVERALL_SCORE: mean(f_scores) if f_scores else None}


def make_scorer() -> Callable[..., dict[str, Any]]:
    """Build `spacy_tbsa.Scorer.v1`."""
    return score_examples


def _get_labelled_spans(doc: Doc, key: str) -> list[LabelledSpan]:
    return [(span.start_char, span.end_char, span.label_) for span in doc.spans.get(key, ())]


def _match_overlapping(
    gold: Sequence[LabelledSpan], predicted: Sequence[LabelledSpan]
) -> list[LabelledSpan]:
    """The predicted spans of a one-to-one matching by overlap, found in one sweep."""
    matched, remaining = [], sorted(gold, reverse=True)
    for span in sorted(predicted):
        while remaining and remaining[-1][1] <= span[0]:
            remaining.pop()
        if remaining and remaining[-1][0] < span[1]:
            remaining.pop()
            matched.append(span)
    return matched
