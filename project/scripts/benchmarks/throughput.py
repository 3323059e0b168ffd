"""Speed in one process: against the baseline tagger and peers, and on each shape of input."""

import gc
import random
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import mean, median

import spacy
from spacy.language import Language

from spacy_tbsa.pipelines import load_pipeline

from ..data.datasets import load_split
from ..results import write_result
from . import peers
from .metrics import compute_cross_domain_f1
from .scorecard import DOMAINS
from .timing import SpeedOptions, measure_seconds

SPANCAT_DIRECTORY = Path("training/spancat")
SPANCAT_DATASETS = (
    "own",
    "dmaste_beauty",
    "dmaste_electronics",
    "dmaste_fashion",
    "dmaste_home",
    "tsa_md",
)
SETFIT_SENTENCE_COUNT = 200
SINGLE_TEXT_COUNT = 100
WARM_UP_COUNT = 64
GPU_REVIEW_COUNT = 20_000


def measure_models(options: SpeedOptions) -> None:
    """Store the speed and cross-domain F1 of each model in `options`, and the baseline's speed."""
    factories = {name: partial(_load_tagger, name) for name in options.models}
    write_result("speed", "baseline", _compare_with_baseline(options, factories))


def measure_spancat(options: SpeedOptions) -> None:
    """Train spaCy's CNN `spancat` on the data of `options`, and store its speed and F1."""
    train, dev = (
        [record for name in SPANCAT_DATASETS for record in load_split(options.assets, name, split)]
        for split in ("train", "dev")
    )
    load = partial(peers.train_spancat, train, dev, SPANCAT_DIRECTORY)
    _compare_with_baseline(options, {"spancat": lambda: peers.create_pipeline_tagger(load())})


def measure_setfit(options: SpeedOptions) -> None:
    """Train SetFit on a sample of the corpus of `options`, and store its speed and F1."""
    records = load_split(options.assets, "own", "train")
    sample = random.Random(0).sample(records, min(SETFIT_SENTENCE_COUNT, len(records)))
    tagger = peers.train_setfit(sample, max_steps=options.setfit_steps)
    name = "setfit" if options.setfit_steps < 0 else f"setfit_{options.setfit_steps}_steps"
    _compare_with_baseline(options, {name: lambda: tagger})


def measure_input_shapes(options: SpeedOptions) -> None:
    """Store the words per second of each model in `options` through each spaCy interface."""
    reviews, sentences = options.generate_reviews(2000), options.test_sentences
    for name in options.models:
        nlp = load_pipeline(name)
        tagger = peers.create_pipeline_tagger(nlp)
        tagger(options.train_sentences[:WARM_UP_COUNT])
        result = {
            "sentences": _measure_word_rate(nlp.pipe, sentences),
            "reviews": _measure_word_rate(nlp.pipe, reviews),
            "document": _measure_word_rate(nlp.pipe, [" ".join(reviews)]),
            "single_reviews": _measure_word_rate(partial(map, nlp), reviews[:200]),
            "two_processes": _measure_word_rate(partial(nlp.pipe, n_process=2), reviews),
        }
        alone = [tagger([sentence])[0] for sentence in sentences[:1000]]
        write_result(
            "interfaces",
            name,
            {**result, "same_alone": _compute_agreement(alone, tagger(sentences))},
        )


def measure_gpu(options: SpeedOptions) -> None:
    """Store each model's speed on the GPU in `options`, and its agreement with CPU float32."""
    reviews, sentences = options.generate_reviews(GPU_REVIEW_COUNT), options.test_sentences
    expected = {
        name: peers.create_pipeline_tagger(_load_float32_pipeline(name))(sentences)
        for name in options.models
    }
    baseline = peers.create_baseline_tagger(options.baseline_model, options.gpu_id)
    # The baseline is too slow for all the reviews.
    baseline_speed = _measure_tagger(options, baseline, reviews[: options.scale_count(4000)])
    write_result("gpu", "baseline", _add_ratios(baseline_speed, baseline_speed))
    for name in options.models:
        tagger = peers.create_pipeline_tagger(load_pipeline(name, gpu_id=options.gpu_id))
        agreement = _compute_agreement(tagger(sentences), expected[name])
        speed = _add_ratios(_measure_tagger(options, tagger, reviews), baseline_speed)
        write_result("gpu", name, {**speed, "same_as_cpu": agreement})


def measure_latency_ms(function: Callable[[str], object], texts: list[str]) -> float:
    """Return the median milliseconds of `function` on each of the first of `texts`."""
    return 1000 * median(measure_seconds(function, text) for text in texts[:SINGLE_TEXT_COUNT])


def _compare_with_baseline(
    options: SpeedOptions, factories: Mapping[str, Callable[[], peers.Tagger]]
) -> dict[str, float]:
    """Store a result for each tagger, and return that of the baseline in the same process."""
    datasets = {name: load_split(options.assets, name, "test") for name in DOMAINS}
    baseline_tagger = peers.create_baseline_tagger(options.baseline_model)
    baseline = _measure_tagger(options, baseline_tagger, options.test_sentences)
    for name, create_tagger in factories.items():
        rounds = []
        for _ in range(options.round_count):
            tagger = create_tagger()  # A new one, so that no cache has seen the texts.
            rounds.append(_measure_tagger(options, tagger, options.test_sentences))
        speed = {key: median(result[key] for result in rounds) for key in baseline}
        predictions = {
            domain: [*zip(records, tagger([record.text for record in records]), strict=True)]
            for domain, records in datasets.items()
        }
        f1 = compute_cross_domain_f1(predictions)
        write_result("speed", name, {**_add_ratios(speed, baseline), "f1": f1})
    return _add_ratios(baseline, baseline)


def _measure_tagger(
    options: SpeedOptions, tagger: peers.Tagger, texts: list[str]
) -> dict[str, float]:
    tagger(options.train_sentences[:WARM_UP_COUNT])
    gc.collect()  # Otherwise one tagger pays for collecting another's objects.
    return {
        "per_second": len(texts) / measure_seconds(tagger, texts),
        "one_text_ms": measure_latency_ms(lambda text: tagger([text]), options.test_sentences),
    }


def _add_ratios(speed: dict[str, float], baseline: dict[str, float]) -> dict[str, float]:
    return {
        **speed,
        "ratio": speed["per_second"] / baseline["per_second"],
        "one_text_ratio": baseline["one_text_ms"] / speed["one_text_ms"],
    }


def _measure_word_rate(function: Callable, texts: list[str]) -> float:
    seconds = measure_seconds(lambda: sum(1 for _ in function(texts)))
    return sum(len(text.split()) for text in texts) / seconds


def _compute_agreement(first: list, second: list) -> float:
    return mean(a == b for a, b in zip(first, second, strict=False))


def _load_tagger(model: str) -> peers.Tagger:
    return peers.create_pipeline_tagger(load_pipeline(model))


def _load_float32_pipeline(model: str) -> Language:
    nlp = spacy.blank(load_pipeline(model).vocab.lang)
    nlp.add_pipe("span_tbsa", config={"weights": model, "precision": "float32"})
    return nlp
