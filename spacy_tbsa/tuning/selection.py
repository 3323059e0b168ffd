"""Uncertainty sampling: choosing the sentences whose labels would teach a model the most."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import tee
from typing import NamedTuple

from spacy.language import Language
from spacy.util import minibatch

from ..corpus.records import Record
from ..inference.routing import MAX_TEXT_CHARACTERS, route_texts
from ..model.sentences import split_sentences
from ..pipelines import predict_uncertainties
from .evaluation import predict_records
from .splitting import compute_digest, get_training_digests

MAX_SENTENCE_LENGTH = 1000
_BATCH_SIZE = 1000


class Selection(NamedTuple):
    """What `select_uncertain` returns.

    Attributes:
        records: The least certain sentences first, with the model's labels.
        candidate_count: The number of sentences that were scored.
        skipped: The number of other sentences, by reason.
    """

    records: list[Record]
    candidate_count: int
    skipped: Counter[str]


def select_uncertain(
    nlp: Language, texts: Iterable[str], count: int, *, exclude: Collection[str] = ()
) -> Selection:
    """Return the `count` sentences of `texts` on which `nlp` is least certain.

    The sentences of `exclude`, and those that `nlp` was fine-tuned on, are skipped.
    """
    skipped: Counter[str] = Counter()
    candidate_digests: set[str] = set()
    labelled_digests = get_training_digests(nlp) | {
        compute_digest(sentence) for text in exclude for sentence in _split_sentences(text)
    }

    def iterate_candidates() -> Iterator[str]:
        for text, is_supported in _route_texts(nlp, texts):
            is_labelled = compute_digest(text) in labelled_digests
            for sentence in _split_sentences(text):
                digest = compute_digest(sentence)
                if is_labelled or digest in labelled_digests:
                    skipped["already labelled"] += 1
                elif digest in candidate_digests:
                    skipped["repeated"] += 1
                elif len(sentence) > MAX_SENTENCE_LENGTH:
                    skipped["too long"] += 1
                # These would otherwise fill the list, since the model is never certain of them.
                elif not is_supported:
                    skipped["in another language"] += 1
                else:
                    candidate_digests.add(digest)
                    yield sentence

    sentences, inputs = tee(iterate_candidates())
    ranked = heapq.nlargest(count, zip(predict_uncertainties(nlp, inputs), sentences, strict=True))
    records = predict_records(nlp, [sentence for _, sentence in ranked])
    return Selection(records, len(candidate_digests), skipped)


def _route_texts(nlp: Language, texts: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield the part to read of each of `texts`, and whether `nlp` supports its language."""
    for batch in minibatch(texts, _BATCH_SIZE):
        routes = route_texts([text[:MAX_TEXT_CHARACTERS] for text in batch], nlp)
        for text, route in zip(batch, routes, strict=True):
            end = None if route.end == MAX_TEXT_CHARACTERS else route.end
            yield text[route.start : end], route.model is not None


def _split_sentences(text: str) -> list[str]:
    return [sentence for sentence in split_sentences(text) if any(map(str.isalpha, sentence))]
