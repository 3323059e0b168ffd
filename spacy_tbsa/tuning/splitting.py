"""Keeping the texts that a model is measured on apart from those that it is trained on."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..corpus.editing import compute_fingerprint, join_records, split_record
from ..corpus.records import Record
from ..model.sentences import split_sentences

if TYPE_CHECKING:
    from spacy.language import Language

DEV_SHARE = 0.2
MAX_DEV_TEXT_COUNT = 1000
_DIGEST_SIZE = 6
_META_KEY = "span_tbsa_trained_on"
# Shorter sentences, such as "Highly recommend", recur in unrelated texts. In UTF-8 bytes.
_MIN_DISTINCTIVE_SIZE = 20


def split_dev(
    records: Sequence[Record], share: float = DEV_SHARE
) -> tuple[list[Record], list[Record]]:
    """Split `records` into (train, dev), with about `share` of them in dev.

    A hash of the text decides, so a training text never moves to dev as labels are added.
    """
    limit = min(share, MAX_DEV_TEXT_COUNT / max(len(records), 1)) * 256**_DIGEST_SIZE
    train: list[Record] = []
    dev: list[Record] = []
    for record in records:
        (dev if int(compute_digest(record.text), 16) < limit else train).append(record)
    return train, dev


def split_folds(records: Sequence[Record], fold_count: int) -> list[list[Record]]:
    """Split `records` into at most `fold_count` folds of similar size. Duplicates share a fold."""
    digests = [compute_digest(record.text) for record in records]
    fold_by_digest = {digest: i % fold_count for i, digest in enumerate(sorted({*digests}))}
    folds: dict[int, list[Record]] = defaultdict(list)
    for record, digest in zip(records, digests, strict=True):
        folds[fold_by_digest[digest]].append(record)
    return [folds[index] for index in sorted(folds)]


def remove_overlap(train: Sequence[Record], dev: Sequence[Record]) -> list[Record]:
    """Return `train` without the sentences that it shares with `dev`.

    A text or a distinctive sentence of either is shared if it occurs anywhere in the other,
    whatever its case, spaces and punctuation.
    """
    if not dev:
        return list(train)
    dev_texts = [record.text for record in dev]
    dev_passages = _PassageIndex(dev_texts)
    train_passages = _PassageIndex(record.text for record in train)
    shared = {passage for text in dev_texts for passage in train_passages.find_passages(text)}

    def is_shared(record: Record) -> bool:
        passages = map(_encode_fingerprint, _list_passages(record.text))
        return bool(dev_passages.find_passages(record.text)) or not shared.isdisjoint(passages)

    remaining = []
    for record in train:
        if not is_shared(record):
            remaining.append(record)
        elif _encode_fingerprint(record.text) not in shared:
            rest = join_records(part for part in split_record(record) if not is_shared(part))
            if rest.text and not is_shared(rest):
                remaining.append(rest)
    return remaining


def compute_digest(text: str) -> str:
    """Return a short hash of `text` that ignores case, spaces and punctuation."""
    return hashlib.blake2b(_encode_fingerprint(text), digest_size=_DIGEST_SIZE).hexdigest()


def get_training_digests(nlp: Language) -> set[str]:
    """Return the digests of the texts and sentences that `nlp` has been fine-tuned on."""
    return set(nlp.meta.get(_META_KEY, "").split())


def store_training_digests(nlp: Language, records: Iterable[Record]) -> None:
    """Add the digests of `records` and of their sentences to the meta of `nlp`."""
    texts = {text for record in records for text in (record.text, *split_sentences(record.text))}
    nlp.meta[_META_KEY] = " ".join(
        sorted(get_training_digests(nlp) | {*map(compute_digest, texts)})
    )


def select_unseen(nlp: Language, records: Iterable[Record]) -> list[Record]:
    """Return those of `records` of which `nlp` has not been fine-tuned on any distinctive part."""
    digests = get_training_digests(nlp)
    return [
        record
        for record in records
        if digests.isdisjoint(map(compute_digest, _list_passages(record.text)))
    ]


class _PassageIndex:
    """Finds the passages of `texts` in another text, in time linear in its length."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._passages_by_prefix: dict[bytes, set[bytes]] = defaultdict(set)
        for text in texts:
            for passage in map(_encode_fingerprint, _list_passages(text)):
                self._passages_by_prefix[passage[:_MIN_DISTINCTIVE_SIZE]].add(passage)

    def find_passages(self, text: str) -> set[bytes]:
        """Return the fingerprints of those in `text`. A short one must be a whole sentence."""
        fingerprint = _encode_fingerprint(text)
        sentences = {fingerprint, *filter(None, map(_encode_fingerprint, split_sentences(text)))}
        return {s for s in sentences if s in self._passages_by_prefix.get(s, ())} | {
            passage
            for start in range(len(fingerprint) - _MIN_DISTINCTIVE_SIZE + 1)
            for passage in self._passages_by_prefix.get(
                fingerprint[start : start + _MIN_DISTINCTIVE_SIZE], ()
            )
            if fingerprint.startswith(passage, start)
        }


def _list_passages(text: str) -> list[str]:
    """`text` itself and its distinctive sentences."""
    sentences = split_sentences(text)
    return [text, *(s for s in sentences if len(_encode_fingerprint(s)) >= _MIN_DISTINCTIVE_SIZE)]


def _encode_fingerprint(text: str) -> bytes:
    return compute_fingerprint(text).encode()
