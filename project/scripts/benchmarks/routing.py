"""Measuring which model `analyze` sends each text to, and what deciding that costs."""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial

from spacy.language import Language

from spacy_tbsa.inference.routing import MULTILINGUAL_MODEL, route_texts
from spacy_tbsa.model.findings import Findings
from spacy_tbsa.model.sentences import split_sentences
from spacy_tbsa.pipelines import load_pipeline, predict_findings
from spacy_tbsa.pretrained import MULTILINGUAL_LANGUAGES

from ..data.assets import Assets
from ..data.datasets import SEMEVAL_2016, load_split, read_corpus
from ..data.real_reviews import read_app_reviews

COST_TEXT_COUNT = 3000


def measure_routing(assets: Assets) -> dict[str, dict[str, float]]:
    """Return, for each set in `assets`, its counts of routes and the CPU time per text."""
    route_texts(["Muy bueno"], "default")  # Loading is not timed.
    results = {}
    for name, language, texts in _read_sets(assets):
        start_time = time.process_time()
        routes = route_texts(texts, "default")
        seconds = time.process_time() - start_time
        results[name] = {
            "texts": len(texts),
            "english_model": sum(r.model == "default" and r.language == "en" for r in routes),
            "multilingual_model": sum(route.model == MULTILINGUAL_MODEL for route in routes),
            "marked": sum(route.problem is not None for route in routes),
            "expected_language": sum(route.language == language for route in routes),
            "microseconds": round(1e6 * seconds / len(texts), 1),
        }
    return results


def measure_routing_cost(assets: Assets, model: str) -> dict[str, float]:
    """Return the share of CPU time that routing adds to `model` on the app reviews of `assets`."""
    reviews = [review.text for review in read_app_reviews(assets)]
    texts = random.Random(0).sample(reviews, min(COST_TEXT_COUNT, len(reviews)))
    english, multilingual = load_pipeline(model), load_pipeline(MULTILINGUAL_MODEL)
    routes = route_texts(texts, model)
    rerouted = [text for text, route in zip(texts, routes, strict=True) if route.model != model]
    predict_english, predict_multilingual = (
        partial(_predict_all, nlp) for nlp in (english, multilingual)
    )
    predict_english(texts[:1])  # Loading is not timed.
    predict_multilingual(texts[:1])
    # Only what differs is timed twice, since two whole runs differ by more than routing costs.
    added_seconds = (
        _measure_cpu_seconds(partial(route_texts, model=model), texts)
        + _measure_cpu_seconds(predict_multilingual, rerouted)
        - _measure_cpu_seconds(predict_english, rerouted)
    )
    return {"added_share": added_seconds / _measure_cpu_seconds(predict_english, texts)}


def _predict_all(nlp: Language, texts: list[str]) -> list[Findings]:
    return [*predict_findings(nlp, texts)]


def _measure_cpu_seconds(function: Callable[[list[str]], object], texts: list[str]) -> float:
    start_time = time.process_time()
    function(texts)
    return time.process_time() - start_time


def _read_sets(assets: Assets) -> Iterator[tuple[str, str, list[str]]]:
    for language in SEMEVAL_2016:
        records = load_split(assets, f"rest16_{language}", "train")
        yield f"rest16_{language}", language, [record.text for record in records]
    yield "apps", "en", [review.text for review in read_app_reviews(assets)]
    for language in MULTILINGUAL_LANGUAGES:
        records = read_corpus(assets, f"multilingual/{language}/reviews.txt")
        if sentences := [part for record in records for part in split_sentences(record.text)]:
            yield f"own_{language}", language, sentences
