"""From words to the rows of an embedding table."""

import json
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ..normalization import STRAIGHT_QUOTES, normalize_word
from ..windows import Batch, concatenate_ranges
from ..words import Words

# Bounds a window's pieces, whatever the length of its words.
MAX_PIECES = 6
MAX_CHARACTERS = 40
MAX_CACHED_WORDS = 200_000


class Pieces(NamedTuple):
    """The pieces of every word, end to end."""

    ids: np.ndarray
    counts: np.ndarray
    starts: np.ndarray

    def select_batch(self, batch: Batch) -> Pieces:
        if len(batch.windows) == 1:
            return self
        counts = self.counts[batch.word_indices]
        ids = self.ids[concatenate_ranges(self.starts[batch.word_indices], counts)]
        return Pieces(ids, counts, counts.cumsum() - counts)


class PieceSplitter:
    """Splits each word alone, so that there is nothing to align and results can be cached.

    Args:
        definition: A `tokenizers` tokenizer, as JSON.
        unknown: The id for a word that gives no piece.
    """

    def __init__(self, definition: dict[str, Any], unknown: int) -> None:
        self.definition = definition
        self._tokenizer = Tokenizer.from_str(json.dumps(definition))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._unknown = [unknown]
        self._cache: dict[str, list[int]] = {}

    def split_words(self, words: Words) -> Pieces:
        """Return the pieces of `words`."""
        if len(self._cache) > MAX_CACHED_WORDS:
            self._cache = {}
        cache = self._cache
        for form in set(words.forms).difference(cache):
            word = form[:MAX_CHARACTERS]
            # The space marks the start of a word for byte-level vocabularies; the others drop it.
            text = normalize_word(word) if words.view else f" {word.translate(STRAIGHT_QUOTES)}"
            encoding = self._tokenizer.encode(text, add_special_tokens=False)
            cache[form] = encoding.ids[:MAX_PIECES] or self._unknown
        pieces = [*map(cache.__getitem__, words.forms)]
        counts = np.fromiter(map(len, pieces), dtype=np.int64, count=len(pieces))
        ids = np.fromiter(chain.from_iterable(pieces), dtype=np.int64)
        return Pieces(ids, counts, counts.cumsum() - counts)

    def split_run(self, run: str) -> list[str]:
        """Cut a `run` of a script without spaces into words, one for each piece."""
        starts = {
            start for start, _ in self._tokenizer.encode(run, add_special_tokens=False).offsets
        }
        return [run[start:end] for start, end in pairwise(sorted({0, *starts, len(run)}))]


def load_pretrained(name: str) -> tuple[Any, Any]:
    """Return the Hugging Face tokenizer and model with this `name`, or in this directory."""
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).float()


def describe_tokenizer(tokenizer: Tokenizer, unknown: int) -> dict[str, Any]:
    """Return the arguments of a `PieceSplitter`, as JSON."""
    definition = json.loads(tokenizer.to_str())
    if definition["model"]["type"] == "Unigram":
        # Only a word that has a space before it starts with the space's piece.
        metaspace = {"replacement": "▁", "prepend_scheme": "never", "split": True}
        definition["pre_tokenizer"] = {"type": "Metaspace", **metaspace}
        definition["normalizer"] = {"type": "NFKC"}
    return {"definition": definition, "unknown": unknown}
