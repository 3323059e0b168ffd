"""Fine-tuning on a few sentences of a new domain: the published runs, and the recipe search."""

import multiprocessing
import os
import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from statistics import mean
from time import perf_counter
from typing import Any, NamedTuple

import torch

from spacy_tbsa.corpus.editing import split_record
from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.corpus.records import Record, Target
from spacy_tbsa.corpus.text_export import format_markup
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.pipelines import load_pipeline
from spacy_tbsa.tuning.evaluation import Evaluation, evaluate
from spacy_tbsa.tuning.splitting import remove_overlap
from spacy_tbsa.tuning.training import Recipe, train_pipeline

from ..data.assets import Assets
from ..data.datasets import load_split, read_corpus
from ..results import read_results, write_result

DATASETS = ("laptop14_xml", "rest14_xml", "rest16_en", "sentfin")
SAMPLE_SEEDS = (0, 1, 2)
SAMPLE_SIZE = 200
SENTFIN_TEST_SIZE = 2000
SEARCH_DEV_SIZE = 1000
# Each is a change to the default recipe.
CANDIDATES: dict[str, dict[str, Any]] = {
    "default": {},
    "no_replay": {"replay_ratio": 0.0},
    "no_swap": {"swap_share": 0.0},
    "low_rate": {"learn_rate": 1e-3, "small_data_epochs": 12},
    "high_rate": {"learn_rate": 5e-3},
    "layer_decay": {"transformer_factor": 0.2, "layer_decay": 0.8},
}
# The number of sentences in the package's replay files.
ENGLISH_REPLAY_SIZE, OTHER_REPLAY_SIZE = 800, 60


class AdaptationRun(NamedTuple):
    """`method` is a key of `CANDIDATES` or "setfit". A `size` of 0 scores the starting model."""

    method: str
    dataset: str
    size: int
    seed: int

    @property
    def name(self) -> str:
        return "/".join(map(str, self))


def run_adaptation(
    assets: Assets, patterns: str, *, search: bool = False, gpu_id: int = -1, process_count: int = 1
) -> None:
    """Do the runs that match `patterns` and have no result, and print a summary.

    Args:
        assets: The source of the data.
        patterns: Space-separated patterns over METHOD/DATASET/SIZE/SEED.
        search: Compare `CANDIDATES` on unused training sentences, without any test split.
        gpu_id: The GPU to train on, or -1.
        process_count: The number of runs at a time.
    """
    results_name = "adaptation_search" if search else "adaptation"
    all_runs = list(_iterate_runs(search))
    runs = [run for pattern in patterns.split() for run in all_runs if fnmatch(run.name, pattern)]
    if not runs:
        raise TbsaError(f"No run matches {patterns!r}. A name is like {all_runs[-1].name!r}.")
    runs = [run for run in dict.fromkeys(runs) if run.name not in read_results(results_name)]
    execute = partial(_execute_run, assets, results_name, search, gpu_id)
    if process_count == 1:
        for run in runs:
            execute(run)
    else:
        with ProcessPoolExecutor(
            process_count,
            multiprocessing.get_context("spawn"),
            initializer=torch.set_num_threads,
            initargs=(max(1, (os.cpu_count() or 1) // process_count),),
        ) as executor:
            futures = [executor.submit(execute, run) for run in runs]
        for future in futures:
            future.result()
    _print_summary(read_results(results_name))


def write_general_text(assets: Assets, output_directory: Path) -> None:
    """Write the content of the package's `tuning/general` directory to `output_directory`."""
    replay = {"en": (load_split(assets, "own", "train"), ENGLISH_REPLAY_SIZE)}
    dev = {"en": load_split(assets, "own", "dev")}
    for path in sorted(assets.corpus.glob("behaviour/languages/*.txt")):
        if path.stem != "en":
            reviews = read_corpus(assets, f"multilingual/{path.stem}/reviews.txt")
            sentences = [sentence for review in reviews for sentence in split_record(review)]
            replay[path.stem] = sentences, OTHER_REPLAY_SIZE
            dev[path.stem] = read_corpus(assets, f"behaviour/languages/{path.name}")
    for language, (records, size) in replay.items():
        records = remove_overlap(records, dev[language])
        sample = random.Random(0).sample(records, min(size, len(records)))
        targets_only = [
            Record(r.text, tuple(Target(t.start, t.end, t.polarity) for t in r.targets))
            for r in dev[language]
        ]
        contents = {
            "replay": "".join(f"{record.text}\n" for record in sample),
            "dev": format_markup(targets_only),
        }
        for split, content in contents.items():
            path = output_directory / split / f"{language}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode())


def _iterate_runs(search: bool) -> Iterator[AdaptationRun]:
    for seed in SAMPLE_SEEDS:
        for method in CANDIDATES if search else ["default"]:
            yield from (AdaptationRun(method, name, SAMPLE_SIZE, seed) for name in DATASETS)
    yield from (AdaptationRun("default", name, 0, 0) for name in DATASETS)
    for seed in () if search else SAMPLE_SEEDS:
        yield from (AdaptationRun("default", "sentfin", size, seed) for size in (50, 1000))
        yield AdaptationRun("setfit", "sentfin", SAMPLE_SIZE, seed)


def _execute_run(
    assets: Assets, results_name: str, search: bool, gpu_id: int, run: AdaptationRun
) -> None:
    pool, held_out = _load_splits(assets, run.dataset, search)
    sample = random.Random(run.seed).sample(pool, run.size)
    if run.method == "setfit":
        write_result(results_name, run.name, _score_setfit(sample, held_out, run.seed))
        return
    start_time = perf_counter()
    nlp = load_pipeline("default", gpu_id)
    scores: dict[str, Any] = {}
    if sample:
        recipe = Recipe(**CANDIDATES[run.method])
        dev = () if search else None  # Cross-validation does not change the weights.
        result = train_pipeline(sample, dev, nlp, run.seed, recipe=recipe, keep_worse=search)
        scores = {
            "printed_gain": result.dev and result.dev.compute_gain(),
            "general_gain": result.general and result.general.compute_gain(),
            "regression": bool(result.regression),
            "seconds": perf_counter() - start_time,
            "gpu": gpu_id >= 0,
        }
    write_result(results_name, run.name, {"f": evaluate(nlp, held_out).scores["f"], **scores})


def _score_setfit(sample: list[Record], test: list[Record], seed: int) -> dict[str, float]:
    from .peers import train_setfit

    start_time = perf_counter()
    tag_texts = train_setfit(sample, seed, max_steps=100)
    seconds, texts = perf_counter() - start_time, [record.text for record in test]
    predicted = [
        Record(text, tuple(Target(*span) for span in spans))
        for text, spans in zip(texts, tag_texts(texts), strict=True)
    ]
    return {"f": Evaluation(test, predicted).scores["f"], "seconds": seconds}


@cache
def _load_splits(assets: Assets, dataset: str, search: bool) -> tuple[list[Record], list[Record]]:
    """Return the pool to draw training samples from, and the records to score on."""
    if dataset == "sentfin":
        records = read_labelled(*assets.fetch("SEntFiN.csv")).records
        random.Random(0).shuffle(records)
        pool, test = records[SENTFIN_TEST_SIZE:], records[:SENTFIN_TEST_SIZE]
    else:
        pool, test = (load_split(assets, dataset, split) for split in ("train", "test"))
    pool = remove_overlap(pool, test)
    if not search:
        return pool, test
    random.Random(0).shuffle(pool)
    return remove_overlap(pool[SEARCH_DEV_SIZE:], pool[:SEARCH_DEV_SIZE]), pool[:SEARCH_DEV_SIZE]


def _print_summary(results: dict[str, Any]) -> None:
    """Print each method's mean F1 on each set, and its mean change on general text."""
    print(f"{'':18}", *(f"{name:>16}" for name in DATASETS), "general")
    for method, size in dict.fromkeys(tuple(name.split("/")[::2]) for name in results):
        groups = [
            [run for name, run in results.items() if name.startswith(f"{method}/{dataset}/{size}/")]
            for dataset in DATASETS
        ]
        cells = [
            f"{100 * mean(r['f'] for r in runs):.1f} ({len(runs)})" if runs else ""
            for runs in groups
        ]
        gains = [
            gain for runs in groups for r in runs if (gain := r.get("general_gain")) is not None
        ]
        general = f"{100 * mean(gains):+.1f}" if gains else ""
        print(f"{method + '/' + size:18}", *(f"{cell:>16}" for cell in cells), general)
