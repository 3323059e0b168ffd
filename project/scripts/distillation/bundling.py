"""From a trained student to weights that can ship: calibrated on dev data, stored in int8."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from spacy.language import Language
from torch.nn.functional import binary_cross_entropy_with_logits

from spacy_tbsa.corpus.records import Record
from spacy_tbsa.model import storage
from spacy_tbsa.model.architecture import HEAD_NAMES
from spacy_tbsa.pipelines import find_component

from ..benchmarks.metrics import collect_outcomes
from ..benchmarks.scorecard import compute_selection_scores, predict_records, score_sets
from .labelling import select_blend

# Added to each head's log-odds, so that its best cut-off is the component's default threshold.
LOG_ODDS_SHIFTS = (0.0, -0.5, -1.0, -1.5, -2.0)
# Holds the fit near the identity where a kind has few findings on dev.
CALIBRATION_PENALTY = 4.0


def bundle_student(
    nlp: Language, dev_sets: Mapping[str, Sequence[Record]], output_directory: Path
) -> dict[str, float]:
    """Calibrate `nlp` on `dev_sets`, write it to `output_directory`, and return its dev figures."""
    component = find_component(nlp)
    assert component.description is not None
    if sources := component.model.settings.sources:
        select_blend(nlp, dev_sets)
        component.description.architecture["sources"] = sources
    scores = {}
    for shift in LOG_ODDS_SHIFTS:
        _shift_log_odds(nlp, dict.fromkeys(HEAD_NAMES, shift))
        scores[shift] = compute_selection_scores(score_sets(nlp, dev_sets))
        _shift_log_odds(nlp, dict.fromkeys(HEAD_NAMES, -shift))
    shifts = {kind: max(scores, key=lambda shift: scores[shift][kind]) for kind in HEAD_NAMES}
    _shift_log_odds(nlp, shifts)
    component.description.calibration = {}
    predictions = predict_records(nlp, dev_sets["real"])
    component.description.calibration = {
        kind: _fit_calibration(*collect_outcomes(predictions, kind)) for kind in HEAD_NAMES
    }
    print(f"Shifts {shifts}, calibration {component.description.calibration}")
    files = storage.save_weights(component.model, int8=True)
    storage.write_directory(output_directory, storage.add_manifest(files, component.description))
    return score_sets(nlp, dev_sets)


def _shift_log_odds(nlp: Language, shifts: Mapping[str, float]) -> None:
    shim = find_component(nlp).model.shim
    for kind, shift in shifts.items():
        shim.get_module()[HEAD_NAMES[kind]].detector.bias.data += shift
    shim.discard_compiled()


def _fit_calibration(scores: Sequence[float], outcomes: Sequence[bool]) -> list[float]:
    """The slope and intercept of a logistic regression of `outcomes` on the scores' log-odds."""
    log_odds, expected = torch.tensor(scores).logit(1e-4), torch.tensor(outcomes).float()
    identity = torch.tensor([1.0, 0.0])
    parameters = identity.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([parameters], line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        logits = parameters[0] * log_odds + parameters[1]
        loss = binary_cross_entropy_with_logits(logits, expected, reduction="sum")
        loss = loss + CALIBRATION_PENALTY * (parameters - identity).square().sum() / 2
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    return [round(value, 3) for value in parameters.tolist()]
