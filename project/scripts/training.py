"""The loop of `spacy train`, resumable and with the best weights kept in memory.

`spacy train` restarts from step 1, and saves the whole pipeline twice at every evaluation.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from time import perf_counter
from typing import Any, cast

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import create_evaluation_callback, train_while_improving
from spacy.util import fix_random_seed, registry, resolve_dot_names
from thinc.api import Config, Optimizer

from spacy_tbsa.errors import TbsaError

from .checkpoints import (
    TrainingState,
    compute_run_fingerprint,
    copy_weights,
    load_checkpoint,
    save_checkpoint,
)

type DevScorer = Callable[[Language, list[Example]], float]
type Batches = Iterator[tuple[int, list[Example]]]
CHECKPOINT_FILENAME = "checkpoint.pt"


def fit_pipeline(config: Config, output_directory: Path, gpu_id: int = -1) -> None:
    """Train `config` and save the weights that are best on dev in `output_directory`/model-best."""
    checkpoint_path = output_directory / CHECKPOINT_FILENAME
    state = train_pipeline(config, checkpoint_path, gpu_id=gpu_id)
    with state.nlp.use_params(state.best_weights):
        state.nlp.to_disk(output_directory / "model-best")
    checkpoint_path.unlink()


def train_pipeline(
    config: Config,
    checkpoint_path: Path | None,
    *,
    score_dev: DevScorer | None = None,
    gpu_id: int = -1,
    log_prefix: str = "",
) -> TrainingState:
    """Train a pipeline, and return its state after the last step.

    Args:
        config: A spaCy training config with `max_steps` or `max_epochs`.
        checkpoint_path: Written at every evaluation, and resumed from if it has the same config
            and input files. A resumed run gives the weights of an uninterrupted one.
        score_dev: Scores the pipeline on the dev examples. Default: the config's `score_weights`.
        gpu_id: The GPU that is already active, or -1.
        log_prefix: Printed before each dev score.
    """
    fingerprint = compute_run_fingerprint(config)
    state = load_checkpoint(checkpoint_path, fingerprint) if checkpoint_path else None
    if state is None:
        nlp = init_nlp(config, use_gpu=gpu_id)
        state = TrainingState(fingerprint, nlp, cast(Optimizer, nlp._optimizer))
    else:
        print(f"{log_prefix}Resuming from step {state.step}.", flush=True)
    nlp, optimizer, settings = state.nlp, state.optimizer, resolve_settings(state.nlp)
    # A checkpoint has no schedules, so new ones are advanced to its step.
    optimizer.schedules = settings["optimizer"].schedules
    for schedule in optimizer.schedules.values():
        list(islice(schedule, state.step))
    train_examples, dev_examples = read_examples(nlp, settings)
    score_dev = score_dev or _compute_weighted_score
    batches = islice(iterate_batches(train_examples, settings), state.step, None)
    steps = iterate_steps(nlp, optimizer, settings, batches)
    start_time = perf_counter()
    while not state.finished:
        # Seeding each interval makes dropout independent of where the run was resumed.
        fix_random_seed(settings["seed"] * 1_000_000 + state.step)
        step_count = sum(1 for _ in islice(steps, settings["eval_frequency"]))
        state.step += step_count
        if step_count:
            with nlp.use_params(optimizer.averages):
                score = score_dev(nlp, dev_examples)
                if score >= state.best_score:
                    state.best_score, state.best_step = score, state.step
                    state.best_weights = copy_weights(nlp)
            seconds = perf_counter() - start_time
            print(f"{log_prefix}step {state.step}, {seconds:.0f} s: dev {score:.1%}", flush=True)
        state.finished = (
            step_count < settings["eval_frequency"]
            or state.step == settings["max_steps"]
            or 0 < settings["patience"] <= state.step - state.best_step
        )
        if checkpoint_path:
            save_checkpoint(checkpoint_path, state)
    return state


def resolve_settings(nlp: Language) -> dict[str, Any]:
    """Return the `[training]` block of the config of `nlp`, with a new optimizer."""
    schema: Any = ConfigSchemaTraining
    return registry.resolve(nlp.config.interpolate()["training"], schema=schema)


def read_examples(nlp: Language, settings: dict[str, Any]) -> tuple[list[Example], list[Example]]:
    """Return the examples of the train and dev corpora that `settings` names."""
    names = [settings["train_corpus"], settings["dev_corpus"]]
    corpora: Any = resolve_dot_names(nlp.config.interpolate(), names)
    train_examples, dev_examples = (list(corpus(nlp)) for corpus in corpora)
    if not (train_examples and dev_examples):
        raise TbsaError(
            f"The train corpus has {len(train_examples)} examples and the dev corpus "
            f"{len(dev_examples)}. Neither may be empty."
        )
    return train_examples, dev_examples


def iterate_batches(examples: Sequence[Example], settings: dict[str, Any]) -> Batches:
    """Yield each batch of `examples` with its epoch. The order depends on `settings` alone."""

    def iterate_epoch(epoch: int) -> Batches:
        # Batchers shuffle with the global generator.
        random_state = random.getstate()
        random.seed(f"{settings['seed']}/{epoch}")
        batches = list(settings["batcher"](random.sample(examples, len(examples))))
        random.setstate(random_state)
        return ((epoch, batch) for batch in batches)

    epochs = range(settings["max_epochs"]) if settings["max_epochs"] > 0 else count()
    batches = (batch for epoch in epochs for batch in iterate_epoch(epoch))
    return islice(batches, settings["max_steps"] or None)


def iterate_steps(
    nlp: Language, optimizer: Optimizer, settings: dict[str, Any], batches: Batches
) -> Iterator[Any]:
    """Update `nlp` with `optimizer` and `settings` on each of `batches`, and yield after each."""
    return train_while_improving(
        nlp,
        optimizer,
        batches,
        # The caller evaluates and stops, since this loop always counts from step 0.
        evaluate=lambda: (0.0, {}),
        eval_frequency=2**63,
        patience=0,
        max_steps=0,
        dropout=settings["dropout"],
        accumulate_gradient=settings["accumulate_gradient"],
        exclude=settings["frozen_components"],
        annotating_components=settings["annotating_components"],
        before_update=settings["before_update"],
    )


def _compute_weighted_score(nlp: Language, examples: list[Example]) -> float:
    weights = nlp.config["training"]["score_weights"]
    return create_evaluation_callback(nlp, lambda _: examples, weights)()[0]
