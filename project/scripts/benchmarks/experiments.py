"""Training runs on the public benchmarks: one labelled set each, selected on its dev split."""

import gc
import multiprocessing
import os
import traceback
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from spacy.training import Corpus, Example
from thinc.api import Config

from spacy_tbsa.corpus.editing import compute_fingerprint
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.pipelines import find_component, select_gpu
from spacy_tbsa.scoring import MatchCounts

from ..data.assets import Assets
from ..data.prepare import convert_dataset
from ..results import read_results, write_result
from ..training import train_pipeline
from . import self_training
from .baselines import BASELINES
from .peers import get_labelled_spans
from .recipes import (
    SUBTASK_DATASETS,
    Run,
    build_config,
    iterate_search_runs,
    iterate_test_runs,
    select_runs,
)

CHECKPOINT_DIRECTORY = Path("training/checkpoints")


@dataclass(frozen=True)
class RunOptions:
    """How to do a group of runs.

    Attributes:
        assets: The source of the data.
        search: Do the recipe search, which never scores the test split.
        gpu_id: The GPU to train on, or -1.
        process_count: The number of runs at a time.
        checkpoints: Write a checkpoint at every evaluation, so that a stopped run resumes.
        model_directory: Local copies of Hugging Face models.
        overrides: Config values for every run. They are stored with its result.
    """

    assets: Assets
    search: bool = False
    gpu_id: int = -1
    process_count: int = 1
    checkpoints: bool = True
    model_directory: Path | None = None
    overrides: dict[str, Any] = field(default_factory=dict)

    @property
    def results_name(self) -> str:
        return "search" if self.search else "experiments"

    def get_data_directory(self, dataset: str) -> Path:
        """Return the directory of the DocBin files of `dataset`."""
        return self.assets.corpus / "built" / dataset


def run_experiments(options: RunOptions, patterns: str) -> None:
    """Do the runs that match `patterns` and have no result. A failed run stops no other."""
    all_runs = list(iterate_search_runs() if options.search else iterate_test_runs())
    results = read_results(options.results_name)
    runs = [run for run in select_runs(all_runs, patterns) if run.name not in results]
    splits = ("train", "dev") if options.search else ("train", "dev", "test")
    for dataset, language in dict.fromkeys((run.dataset, run.language) for run in runs):
        directory = options.get_data_directory(dataset)
        convert_dataset(options.assets, dataset, directory, language, splits)
    for dataset in {run.dataset for run in runs if _is_ensemble_member(options, run)}:
        self_training.write_unlabelled_sentences(options.assets, dataset)
    # Self-training reads the labels that the other runs write.
    students = [run for run in runs if run.recipe == "self_training"]
    failed = _run_all(options, [run for run in runs if run not in students])
    if failed := failed + _run_all(options, students):
        raise TbsaError(f"These runs failed: {', '.join(run.name for run in failed)}.")


def build_run_config(options: RunOptions, run: Run) -> Config:
    """Return the config of `run`, with the paths of its converted data."""
    directory = options.get_data_directory(run.dataset)
    overrides = {
        # The cache of contextual vectors is not safe for concurrent writers.
        "paths.cache": "training/cache" if options.process_count == 1 else None,
        "paths.train": str(directory / "train.spacy"),
        "paths.dev": str(directory / "dev.spacy"),
        "system.gpu_allocator": "pytorch",
    }
    if run.recipe == "self_training":
        path = directory / "self_training.spacy"
        self_training.write_training_data(options.assets, run.dataset, path)
        overrides["paths.train"] = str(path)
    return build_config(run, overrides | options.overrides, options.model_directory)


def _run_all(options: RunOptions, runs: list[Run]) -> list[Run]:
    """Return the runs that failed."""
    try_run = partial(_try_run, options)
    if options.process_count == 1:
        return [run for run in runs if not try_run(run)]
    with ProcessPoolExecutor(
        options.process_count,
        multiprocessing.get_context("spawn"),
        initializer=torch.set_num_threads,
        initargs=(max(1, (os.cpu_count() or 1) // options.process_count),),
    ) as executor:
        return [run for run, ok in zip(runs, executor.map(try_run, runs), strict=True) if not ok]


def _try_run(options: RunOptions, run: Run) -> bool:
    checkpoint_path = CHECKPOINT_DIRECTORY / options.results_name / f"{run.name}.pt"
    try:
        result = _train_and_score(options, run, checkpoint_path if options.checkpoints else None)
    except Exception:
        print(f"{run.name} failed:\n{traceback.format_exc()}", flush=True)
        return False
    finally:
        # Pipelines have reference cycles, and other processes need the GPU's memory.
        gc.collect()
        torch.cuda.empty_cache()
    write_result(options.results_name, run.name, result)
    checkpoint_path.unlink(missing_ok=True)
    return True


def _train_and_score(options: RunOptions, run: Run, checkpoint_path: Path | None) -> dict[str, Any]:
    if options.gpu_id >= 0:
        select_gpu(options.gpu_id)
        torch.set_float32_matmul_precision("high")
    state = train_pipeline(
        build_run_config(options, run),
        checkpoint_path,
        score_dev=lambda nlp, examples: _compute_scores(_predict_examples(nlp, examples))["f"],
        gpu_id=options.gpu_id,
        log_prefix=f"{run.name}: ",
    )
    result = {"dev_f": state.best_score, "best_step": state.best_step, "steps": state.step}
    with state.nlp.use_params(state.best_weights):
        if _is_ensemble_member(options, run):
            self_training.write_member_labels(state.nlp, run)
        if not options.search:
            result |= _score_test_split(state.nlp, run, options.get_data_directory(run.dataset))
    return {**result, "overrides": options.overrides} if options.overrides else result


def _score_test_split(nlp: Language, run: Run, directory: Path) -> dict[str, float]:
    examples = list(Corpus(directory / "test.spacy")(nlp))
    predictions = _predict_examples(nlp, examples)
    scores = _compute_scores(predictions)
    if run.dataset == "rest_total":
        seen = [e for split in ("train", "dev") for e in Corpus(directory / f"{split}.spacy")(nlp)]
        fingerprints = {compute_fingerprint(example.text) for example in seen}
        unseen = [e for e in predictions if compute_fingerprint(e.text) not in fingerprints]
        scores["unleaked_f"] = _compute_scores(unseen)["f"]
    if run.dataset in SUBTASK_DATASETS and run.recipe not in BASELINES:
        scores["given_acc"] = _compute_given_accuracy(nlp, examples)
    return scores


def _is_ensemble_member(options: RunOptions, run: Run) -> bool:
    return options.search and run.recipe == self_training.ENSEMBLE_RECIPE


def _predict_examples(nlp: Language, examples: list[Example]) -> list[Example]:
    docs = nlp.pipe(example.x.copy() for example in examples)
    return [Example(doc, example.y) for doc, example in zip(docs, examples, strict=True)]


def _compute_scores(predictions: list[Example]) -> dict[str, float]:
    counts = MatchCounts()
    for example in predictions:
        counts.add(get_labelled_spans(example.y), get_labelled_spans(example.x))
    return {name: score for name, score in counts.compute_scores().items() if name != "per_type"}


def _compute_given_accuracy(nlp: Language, examples: list[Example]) -> float:
    find_component(nlp).given = "gold"
    for example in examples:
        spans = [example.x.char_span(s.start_char, s.end_char) for s in example.y.spans["targets"]]
        example.x.spans["gold"] = [span for span in spans if span is not None]
    return _compute_scores(_predict_examples(nlp, examples))["r"]
