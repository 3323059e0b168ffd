"""The figures of the model card, and the dev figures that choose among models."""

from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any

from spacy.language import Language

from spacy_tbsa.corpus.records import Record
from spacy_tbsa.model.findings import Findings
from spacy_tbsa.pipelines import find_component, predict_findings

from ..data.assets import Assets
from ..data.datasets import FOREIGN_SEMEVAL, SEMEVAL_2014, load_split, read_corpus
from ..data.real_reviews import select_star_reviews
from . import metrics
from .metrics import Predictions
from .typing_variants import measure_typing_stability

UNSEEN_DOMAINS = ("dmaste_book", "dmaste_pet")
DOMAINS = (*SEMEVAL_2014, *UNSEEN_DOMAINS)
PUBLIC_FOREIGN_SETS = (*FOREIGN_SEMEVAL, "roast_phones_hindi", "polish")
FALSE_ALARM_PATTERN = "behaviour/complete/false_alarms.txt"


def load_evaluation_sets(
    assets: Assets, split: str, *, multilingual: bool
) -> dict[str, list[Record]]:
    """Return the `split` of each set that scores a model, with foreign ones if `multilingual`."""
    foreign = PUBLIC_FOREIGN_SETS if split == "test" else FOREIGN_SEMEVAL
    names = [*DOMAINS, "real", *(foreign if multilingual else ())]
    sets = {name: load_split(assets, name, split) for name in names}
    if split == "dev":
        # Reviews have few texts without an opinion, so their best cut-offs would be too low.
        sets["real"] = [*sets["real"], *read_corpus(assets, "behaviour/dev/*.txt")]
    return sets


def predict_records(nlp: Language, records: Sequence[Record]) -> Predictions:
    """Return each of `records` with the findings of `nlp` on its text."""
    return [*zip(records, predict_findings(nlp, [r.text for r in records]), strict=True)]


def compute_accuracy(predictions: Mapping[str, Predictions]) -> dict[str, float]:
    """Return the F1 figures of `predictions`, which has the sets of `load_evaluation_sets`."""
    unseen = [pair for name in UNSEEN_DOMAINS for pair in predictions[name]]
    polar = {n: metrics.compute_polar_target_f1(n, pairs) for n, pairs in predictions.items()}
    scores = {
        "cross_domain": mean(polar[name] for name in DOMAINS),
        **{name: score for name, score in polar.items() if name != "real"},
        "real_targets": metrics.compute_target_f1(predictions["real"]),
        "real_opinions": metrics.compute_opinion_f1(predictions["real"]),
        "requests": metrics.compute_request_f1(predictions["real"]),
        "opinions": metrics.compute_opinion_f1(unseen),
        "opinions_without_target": metrics.compute_opinion_f1(unseen, without_target=True),
    }
    if FOREIGN_SEMEVAL[0] in polar:
        scores["foreign"] = mean(polar[name] for name in FOREIGN_SEMEVAL)
    return scores


def compute_selection_scores(accuracy: Mapping[str, float]) -> dict[str, float]:
    """Return, for each kind of span, the one number that dev choices maximise."""
    figures = {
        "targets": ("cross_domain", "real_targets", "foreign"),
        "opinions": ("opinions", "opinions_without_target", "real_opinions"),
        "requests": ("requests",),
    }
    return {
        kind: mean(accuracy[n] for n in names if n in accuracy) for kind, names in figures.items()
    }


def score_sets(nlp: Language, sets: Mapping[str, Sequence[Record]]) -> dict[str, float]:
    """Return the F1 figures of `nlp` on `sets`."""
    return compute_accuracy({name: predict_records(nlp, records) for name, records in sets.items()})


def create_scorecard(assets: Assets, nlp: Language) -> dict[str, Any]:
    """Return every figure of the model card for `nlp`, on the test splits."""
    multilingual = len(find_component(nlp).languages) > 1
    sets = load_evaluation_sets(assets, "test", multilingual=multilingual)
    predictions = {name: predict_records(nlp, records) for name, records in sets.items()}
    suites = {
        path.stem: _predict_suite(assets, nlp, f"{directory}/{path.name}")
        for directory in ("behaviour", "behaviour/complete")
        for path in sorted((assets.corpus / directory).glob("*.txt"))
    }
    card = {
        **compute_accuracy(predictions),
        "calibration_error": {
            kind: metrics.compute_calibration_error(predictions["real"], kind)
            for kind in Findings._fields
        },
        "stars": _measure_star_agreement(assets, nlp),
        "typing": measure_typing_stability(nlp, [record.text for record in sets["real"]]),
        "false_alarms": mean(any(f) for _, f in _predict_suite(assets, nlp, FALSE_ALARM_PATTERN)),
        "behaviour": metrics.compute_behaviour_accuracy([p for s in suites.values() for p in s]),
        "behaviour_by_kind": {k: metrics.compute_behaviour_accuracy(s) for k, s in suites.items()},
    }
    if multilingual:
        card["behaviour_by_language"] = {
            path.stem: metrics.compute_behaviour_accuracy(
                _predict_suite(assets, nlp, f"behaviour/languages/{path.name}")
            )
            for path in sorted(assets.corpus.glob("behaviour/languages/*.txt"))
        }
    return card


def _predict_suite(assets: Assets, nlp: Language, pattern: str) -> Predictions:
    return predict_records(nlp, read_corpus(assets, pattern))


def _measure_star_agreement(assets: Assets, nlp: Language) -> dict[str, float]:
    agreement = {}
    for stars, sign in ((1, -1), (5, 1)):
        findings = predict_findings(nlp, select_star_reviews(assets, stars))
        agreement[str(stars)] = mean(sign * metrics.compute_balance(f) > 0 for f in findings)
    return {**agreement, "both": mean(agreement.values())}
