"""Phrase vectors in one space for all supported languages, without torch or spaCy.

`words/vectors.safetensors`, which `project/scripts/word_vectors.py` builds, holds:

- a vector and a weight for each frequent English word, and whether it is a content word or a
  proper noun;
- the same for pairs of words, which add the meaning of an idiom;
- for each word of another language, its nearest English words;
- a projection that gives any other word a vector from the `default` model's word pieces.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from . import get_bundled_directory

TABLE_PATH = get_bundled_directory("words") / "vectors.safetensors"
NON_CONTENT_WEIGHT = 0.1
MIN_STEM_LENGTH = 4
MAX_ENDING_LENGTH = 2
PAIR_STEM_LENGTH = 4
MAX_WORD_LENGTH = 24
MAX_PHRASE_LENGTH = 200

UNSPACED_SCRIPTS = "\u3041-\u30ff\u4e00-\u9fff"
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
# Devanagari's vowel signs are not in \w.
_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]+|(?:[^\W_{UNSPACED_SCRIPTS}]|[\u0900-\u0963])+(?:'t\b)?")
_ACCENT = re.compile("[\u0300-\u036f]")


class Embeddings(NamedTuple):
    """Phrase vectors.

    Attributes:
        vectors: A unit vector per phrase, or zeros for a phrase without letters or digits.
        has_content: Whether the phrase has a word other than function words and general praise
            or blame. "Really great" and "never again" have none.
    """

    vectors: np.ndarray
    has_content: np.ndarray


def embed_phrases(phrases: Sequence[str], languages: Sequence[str] | None = None) -> Embeddings:
    """Return the weighted mean of each phrase's word vectors.

    Args:
        phrases: Words or short phrases.
        languages: The ISO code of each phrase. The default, like an empty code, is English, with
            words that English lacks looked up in the other languages.
    """
    table = _load_table()
    indices: dict[tuple[str, str], int] = defaultdict(count().__next__)
    columns: list[int] = []
    row_starts = [0]
    for phrase, language in zip(phrases, languages or [""] * len(phrases), strict=True):
        words = table.segment_phrase(phrase[:MAX_PHRASE_LENGTH], language)
        columns += [indices[word, language] for word in words]
        row_starts.append(len(columns))
    vectors, is_content = table.embed_words(list(indices))
    shape = (len(phrases), len(indices))
    counts = csr_array((np.ones(len(columns), np.float32), columns, row_starts), shape=shape)
    return Embeddings(normalize_rows(counts @ vectors), counts @ is_content > 0)


def is_common_word(word: str) -> bool:
    """Return whether the lower-case `word` is a frequent English word, and not a proper noun."""
    return _load_table().is_common_word(word)


def split_words(text: str) -> list[str]:
    """Return the words of `text` as the table spells them: in lower case, without accents."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.replace("’", "'"))
        text = unicodedata.normalize("NFC", _ACCENT.sub("", decomposed))
    return _WORD.findall(text.casefold())


def list_word_pairs(words: Sequence[str]) -> list[str]:
    """Return the table's key for each two adjacent `words`. It ignores most inflections."""
    return [*map(" ".join, pairwise(word[:PAIR_STEM_LENGTH] for word in words))]


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row of `vectors` to unit length, in place. A row of zeros stays as it is."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
    return vectors


def embed_word_pieces(words: list[str]) -> np.ndarray:
    """Return the normalised sum of the `default` model's frozen embeddings of each of `words`."""
    tokenizer, values, scales = _load_word_pieces()
    encodings = tokenizer.encode_batch_fast(words, add_special_tokens=False)
    sums = [scales[encoding.ids] @ values[encoding.ids] for encoding in encodings]
    return normalize_rows(np.array(sums, np.float32).reshape(len(words), values.shape[1]))


class _WordTable:
    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self._tensors = tensors
        self._vectors = normalize_rows(tensors["english.vectors"].astype(np.float32))
        self._english, self._foreign = (
            dict(zip(tensors[f"{name}.words"].tobytes().decode().split("\n"), count()))
            for name in ("english", "foreign")
        )

    def is_common_word(self, word: str) -> bool:
        return word in self._english and not self._tensors["english.is_proper"][self._english[word]]

    def segment_phrase(self, phrase: str, language: str) -> list[str]:
        words = split_words(phrase)
        if language not in ("", "en") and f"{language}:{' '.join(words)}" in self._foreign:
            return [" ".join(words)]
        if language in ("", "en"):
            words += [pair for pair in list_word_pairs(words) if pair in self._english]
        if phrase.isascii():
            return words
        return [part for word in words for part in self._segment_unspaced(word, language)]

    def embed_words(self, words: list[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
        vectors = np.zeros((len(words), self._vectors.shape[1]), np.float32)
        is_content = np.zeros(len(words), bool)
        unknown = []
        for index, (word, language) in enumerate(words):
            if (entry := self._find_entry(word, language)) is not None:
                vectors[index], is_content[index] = entry
            else:
                unknown.append(index)
                is_content[index] = len(word) > 1 and not (word.isdigit() or word.endswith("'t"))
        if unknown:
            pieces = embed_word_pieces([words[index][0] for index in unknown])
            vectors[unknown] = pieces @ self._tensors["projection"]
        weights = np.where(is_content, 1, NON_CONTENT_WEIGHT).astype(np.float32)
        for index, (word, language) in enumerate(words):
            if language in ("", "en") and (row := self._english.get(word)) is not None:
                weights[index] = self._tensors["english.weights"][row]
        return normalize_rows(vectors) * weights[:, None], is_content

    def _find_entry(self, word: str, language: str) -> tuple[np.ndarray, bool] | None:
        is_english = language in ("", "en")
        if not (is_english and word in self._english):
            keys = [word] if is_english and word.isascii() else self._list_keys(word, language)
            for key in keys:
                if (row := self._foreign.get(key)) is not None:
                    neighbors = self._vectors[self._tensors["foreign.neighbors"][row]]
                    weights = self._tensors["foreign.weights"][row]
                    return weights @ neighbors, self._tensors["foreign.is_content"][row]
        if (index := self._english.get(word)) is None:
            return None
        return self._vectors[index], self._tensors["english.is_content"][index]

    def _list_keys(self, word: str, language: str) -> Iterator[str]:
        """Yield the keys that can stand for `word`, the best first. A stem's key ends in "-"."""
        lengths = range(min(len(word), MAX_WORD_LENGTH), MIN_STEM_LENGTH - 1, -1)
        yield f"{language}:{word}"
        yield from (f"{language}:{word[:length]}-" for length in lengths[: MAX_ENDING_LENGTH + 1])
        yield word
        if word not in self._english:
            # A compound, or a rare form, takes the vector of its longest known prefix.
            for length in lengths:
                yield from (f"{language}:{word[:length]}-", word[:length])

    def _segment_unspaced(self, word: str, language: str) -> Iterator[str]:
        """Split Chinese or Japanese by longest match, and yield any other `word` whole."""
        if not _UNSPACED.match(word):
            yield word
            return
        while word:
            prefixes = (word[:length] for length in range(min(len(word), MAX_WORD_LENGTH), 1, -1))
            known = (
                p for p in prefixes if p in self._foreign or f"{language}:{p}" in self._foreign
            )
            yield (part := next(known, word[0]))
            word = word[len(part) :]


@cache
def _load_table() -> _WordTable:
    return _WordTable(load_file(TABLE_PATH))


@cache
def _load_word_pieces() -> tuple[Tokenizer, np.ndarray, np.ndarray]:
    directory = get_bundled_directory("default")
    facts = json.loads((directory / "facts.json").read_bytes())
    tokenizer = Tokenizer.from_str(json.dumps(facts["encoder"]["tokenizer"]["definition"]))
    tokenizer.no_padding()
    with safe_open(directory / "weights.safetensors", "np") as weights:
        name = "encoder.pieces.weight"
        return tokenizer, weights.get_tensor(name), weights.get_tensor(f"{name}.scale")
