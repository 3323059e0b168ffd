"""Predicting one batch of texts, in this process or on a cluster's worker."""

import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from contextlib import nullcontext

from spacy.language import Language

from ..model.findings import Findings
from ..model.sentences import find_sentences
from ..pipelines import predict_findings
from ..pretrained import BUNDLED
from .models import ModelSpec, identify_model, load_cached_pipeline
from .routing import route_texts
from .schema import FindingCells, Prediction

MAX_VOCABULARY_SIZE = 200_000
_MAX_CONTEXT_CHARACTERS = 300
# The component spreads a batch over the cores itself, and a memory zone is not thread-safe.
_BATCH_LOCK = threading.Lock()


def predict_batch(model: ModelSpec | Language, texts: list[str]) -> list[Prediction]:
    """Return a prediction for each of `texts`, from `model` or the model that it is routed to."""
    with _BATCH_LOCK:
        if isinstance(model, ModelSpec):
            nlp, gpu_id = load_cached_pipeline(model), model.gpu_id
            routes = route_texts(texts, model.name if model.name in BUNDLED else nlp)
        else:
            routes, gpu_id = route_texts(texts, model), -1
        predictions = [Prediction(problem=route.problem) for route in routes]
        groups = defaultdict(list)
        for index, route in enumerate(routes):
            if route.model is not None:
                groups[route.model].append(index)
        for key, indices in groups.items():
            nlp = load_cached_pipeline(identify_model(key, gpu_id)) if isinstance(key, str) else key
            parts = [texts[index][routes[index].start : routes[index].end] for index in indices]
            for index, part, findings in zip(
                indices, parts, _predict_texts(nlp, parts), strict=True
            ):
                cells = _build_cells(part, findings, routes[index].start)
                predictions[index] = Prediction(cells, routes[index].language)
        return predictions


def _predict_texts(nlp: Language, texts: list[str]) -> list[Findings]:
    # A memory zone stops the vocabulary growing but disables the tokenizer's cache.
    with nlp.memory_zone() if len(nlp.vocab) > MAX_VOCABULARY_SIZE else nullcontext():
        return list(predict_findings(nlp, texts))


def _build_cells(text: str, findings: Findings, offset: int) -> list[FindingCells]:
    """Return the targets, the opinions without a target and the requests, in text order."""
    spans = [(finding, "target") for finding in findings.targets]
    spans += [(finding, "opinion") for finding in findings.opinions if finding.link is None]
    spans += [(finding, "request") for finding in findings.requests]
    if not spans:
        return []
    spans.sort(key=lambda item: item[0].start)
    starts, ends = zip(*find_sentences(text), strict=True)
    rows = []
    for (start, end, label, score, link), kind in spans:
        sentence_start = starts[max(bisect_right(starts, start) - 1, 0)]
        sentence_end = ends[min(bisect_left(ends, end), len(ends) - 1)]
        sentence_start = max(sentence_start, start - _MAX_CONTEXT_CHARACTERS)
        sentence = text[sentence_start : min(sentence_end, end + _MAX_CONTEXT_CHARACTERS)].strip()
        if kind == "target":
            target, opinion = text[start:end], text[link[0] : link[1]] if link else None
        else:
            target, opinion = None, text[start:end]
        polarity = None if kind == "request" else label
        score = round(score or 0.0, 3)
        rows.append(
            FindingCells(
                target, start + offset, end + offset, polarity, score, opinion, sentence, kind
            )
        )
    return rows
