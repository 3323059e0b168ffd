"""Fine-tuning a trained pipeline, and measuring the result on texts that it has not seen."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from spacy.language import Language

from ..corpus.records import Record
from ..errors import TbsaError
from ..pipelines import find_component, load_pipeline
from .evaluation import MEASURE_BY_KIND, Evaluation, predict_records
from .general_text import read_general_dev
from .languages import check_languages, choose_model
from .recipe import Recipe
from .splitting import remove_overlap, select_unseen, split_dev, split_folds, store_training_digests
from .trainer import Trainer

__all__ = ["Comparison", "Recipe", "TrainingResult", "fine_tune", "train_pipeline"]

# From here on a single split has about 400 dev texts, and takes a third of the time.
MAX_CROSS_VALIDATED_TEXT_COUNT = 2000
# Another labelling convention costs a few points on general text, and wrong labels far more.
MAX_GENERAL_F1_LOSS = 0.15

type ProgressCallback = Callable[[int, int], object]


@dataclass(frozen=True)
class Comparison:
    """Evaluations of the same texts, `before` and `after` fine-tuning."""

    before: Evaluation
    after: Evaluation

    def compute_gain(self, kind: str = "targets") -> float:
        """Return the change in the F1 of `kind`: "targets", "opinions" or "requests"."""
        return self.after.estimate_gain(self.before, MEASURE_BY_KIND[kind]).value


@dataclass(frozen=True)
class TrainingResult:
    """What `train_pipeline` returns.

    Attributes:
        nlp: The pipeline.
        dev: The comparison on the user's held-out texts, if there are any.
        general: The comparison on general text, if the package has some in the model's language.
        fold_count: The number of dev splits that `dev` is pooled over.
        regression: Why the fine-tuned weights are worse than the starting ones, if they are.
        notes: Messages on the texts that were not measured or not trained on.
    """

    nlp: Language
    dev: Comparison | None
    general: Comparison | None
    fold_count: int
    regression: str | None
    notes: list[str]


def fine_tune(
    train: Sequence[Record],
    dev: Sequence[Record] = (),
    model: str | Path | Language = "default",
    seed: int = 0,
    *,
    recipe: Recipe | None = None,
    keep_worse: bool = False,
    gpu_id: int = -1,
) -> Language:
    """Run `train_pipeline` once, without cross-validation, and return only the pipeline.

    If the fine-tuned weights are worse than the starting ones, it warns.
    """
    result = train_pipeline(
        train, dev, model, seed, recipe=recipe, keep_worse=keep_worse, gpu_id=gpu_id
    )
    if result.regression:
        outcome = (
            "" if keep_worse else " The pipeline keeps its starting weights (see `keep_worse`)."
        )
        warnings.warn(result.regression + outcome, stacklevel=2)
    return result.nlp


def train_pipeline(
    records: Sequence[Record],
    dev: Sequence[Record] | None = None,
    model: str | Path | Language = "default",
    seed: int = 0,
    *,
    recipe: Recipe | None = None,
    keep_worse: bool = False,
    gpu_id: int = -1,
    on_step: ProgressCallback | None = None,
) -> TrainingResult:
    """Fine-tune a pipeline, and measure it before and after.

    The dev texts choose no checkpoint and no hyperparameter, so their scores are those of new text.

    Args:
        records: The training texts. Sentences that they share with `dev` are removed.
        dev: The texts to measure on. None means cross-validation, or a split if `records` are many.
        model: A bundled name, a saved pipeline, or a `Language`, which is changed in place.
            "default" means "multilingual" if the texts need it.
        seed: For shuffling and dropout.
        recipe: The hyperparameters.
        keep_worse: Whether to keep the fine-tuned weights even if there is a `regression`.
        gpu_id: The GPU to load `model` on, or -1 for the CPU.
        on_step: Called with the number of finished steps and the total.
    """
    recipe = recipe or Recipe()
    texts = [record.text for record in (*records, *(dev or ()))]
    nlp = (
        model if isinstance(model, Language) else load_pipeline(choose_model(model, texts), gpu_id)
    )
    check_languages(nlp, texts)
    is_cross_validated = dev is None and len(records) <= MAX_CROSS_VALIDATED_TEXT_COUNT
    if dev is None:
        dev = records if is_cross_validated else split_dev(records)[1]
    notes: list[str] = []
    unseen = _select_dev(nlp, dev, notes)
    folds = split_folds(unseen, recipe.fold_count) if is_cross_validated else [unseen]
    runs = [remove_overlap(records, fold) for fold in folds]
    if not is_cross_validated:
        notes += _describe_split(records, runs[0], unseen)
        records = runs[0]
    else:
        runs.append(list(records))
    if not all(runs) or not _has_labels(records):
        raise TbsaError("There is no label to learn from outside the dev texts.")

    held_out = [record for fold in folds for record in fold]
    general = read_general_dev(nlp, records)
    dev_before, general_before = _evaluate(nlp, held_out), _evaluate(nlp, general)
    trainer = Trainer(nlp, records, recipe)
    predictions = _execute_runs(trainer, runs, folds, seed, on_step)
    dev_comparison = Comparison(dev_before, Evaluation(held_out, predictions)) if held_out else None
    general_comparison = Comparison(general_before, _evaluate(nlp, general)) if general else None
    regression = _find_regression(dev_comparison, general_comparison)
    if regression and not keep_worse:
        trainer.restore_weights()
    else:
        store_training_digests(nlp, records)
        _store_scores(nlp, dev_comparison)
    return TrainingResult(nlp, dev_comparison, general_comparison, len(folds), regression, notes)


def _execute_runs(
    trainer: Trainer,
    runs: Sequence[Sequence[Record]],
    folds: Sequence[Sequence[Record]],
    seed: int,
    on_step: ProgressCallback | None,
) -> list[Record]:
    """Train on each of `runs`, and return the predictions on the corresponding `folds`."""
    step_count = sum(math.prod(trainer.recipe.compute_schedule(len(run))) for run in runs)
    steps = count(1)
    predictions: list[Record] = []
    for index, run in enumerate(runs):
        run_seed = (seed + index) % 2**32
        trainer.train(run, run_seed, lambda: on_step and on_step(next(steps), step_count))
        if index < len(folds):
            predictions += predict_records(trainer.nlp, [record.text for record in folds[index]])
    return predictions


def _select_dev(nlp: Language, dev: Sequence[Record], notes: list[str]) -> list[Record]:
    unseen = select_unseen(nlp, dev)
    if seen_count := len(dev) - len(unseen):
        notes.append(
            f"Texts not measured on, since the starting model learned from them: {seen_count:,}."
        )
    if dev and not _has_labels(unseen):
        raise TbsaError(
            "The dev texts have no label that is new to the starting model. Label more, or train "
            "without measuring: --dev-share 0 and no --dev."
        )
    return unseen


def _describe_split(
    records: Sequence[Record], train: Sequence[Record], dev: Sequence[Record]
) -> list[str]:
    notes = [f"Training texts: {len(train):,}. Dev texts, kept apart: {len(dev):,}."]
    unchanged = {record.text for record in (*train, *dev)}
    if changed_count := sum(record.text not in unchanged for record in records):
        notes.append(f"Texts that lost the sentences that they share with dev: {changed_count:,}.")
    return notes


def _find_regression(dev: Comparison | None, general: Comparison | None) -> str | None:
    if dev:
        gains = {kind: dev.compute_gain(kind) for kind in dev.before.kinds}
        if gains.get("targets", 0) < 0 or sum(gains.values()) < 0:
            kind = min(gains, key=gains.__getitem__)
            return f"Fine-tuning lowered the dev F1 of {kind} by {-100 * gains[kind]:.1f} points."
    if general and (loss := -general.compute_gain()) > MAX_GENERAL_F1_LOSS:
        return f"Fine-tuning lowered F1 on general text by {100 * loss:.1f} points."
    return None


def _store_scores(nlp: Language, dev: Comparison | None) -> None:
    prefix = f"spans_{find_component(nlp).key}_"
    performance = nlp.meta.get("performance", {})
    nlp.meta["performance"] = {
        **{name: value for name, value in performance.items() if not name.startswith(prefix)},
        **{prefix + name: value for name, value in (dev.after.scores if dev else {}).items()},
    }


def _evaluate(nlp: Language, records: Sequence[Record]) -> Evaluation:
    return Evaluation(records, predict_records(nlp, [record.text for record in records]))


def _has_labels(records: Sequence[Record]) -> bool:
    return any(record.targets or record.opinions or record.requests for record in records)
