"""The words of some texts as one flat sequence, which everything downstream indexes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from spacy.attrs import IDX, IS_SPACE, LENGTH, ORTH
from spacy.tokens import Doc

from .normalization import UNSPACED_SCRIPT, WORD, create_view


@dataclass
class Words:
    """Words without whitespace. Offsets refer to the texts joined by line breaks.

    Attributes:
        forms: Each word's characters.
        start, end: Each word's offsets.
        text_offsets: The offset of each text, and then of the end.
        view: The joined texts, if the words were cut from them.
        docs: The Docs, if the words are their tokens.
        token_indices: With `docs`, each word's index among all of their tokens.
    """

    forms: list[str]
    start: np.ndarray
    end: np.ndarray
    text_offsets: np.ndarray
    view: str | None = None
    docs: Sequence[Doc] = ()
    token_indices: np.ndarray | None = None

    @classmethod
    def from_docs(cls, docs: Sequence[Doc]) -> Words:
        """The tokens of `docs`."""
        table = np.concatenate([doc.to_array([ORTH, IDX, LENGTH, IS_SPACE]) for doc in docs])
        lengths = [doc[-1].idx + len(doc[-1].text_with_ws) + 1 if doc else 1 for doc in docs]
        text_offsets = np.cumsum([0, *lengths])
        kept = np.flatnonzero(table[:, 3] == 0)
        start = (table[:, 1].astype(np.int64) + text_offsets[:-1].repeat([*map(len, docs)]))[kept]
        strings = docs[0].vocab.strings
        forms = [strings[orth] for orth in table[kept, 0].tolist()]
        end = start + table[kept, 2].astype(np.int64)
        return cls(forms, start, end, text_offsets, docs=docs, token_indices=kept)

    @classmethod
    def from_texts(cls, texts: Sequence[str], split_run: Callable[[str], list[str]]) -> Words:
        """The words of the normalised `texts`. `split_run` cuts a run of Chinese or Japanese."""
        view = create_view("\n".join(texts))
        parts = WORD.split(view)  # gap, word, gap, ..., word, gap
        if not view.isascii() and UNSPACED_SCRIPT.search(view):
            parts = _split_runs(parts, split_run)
        bounds = np.fromiter(accumulate(map(len, parts)), dtype=np.int64, count=len(parts))
        text_offsets = np.array([0, *accumulate(len(text) + 1 for text in texts)])
        return cls(parts[1::2], bounds[:-1:2], bounds[1::2], text_offsets, view=view)

    def __len__(self) -> int:
        return len(self.forms)

    @property
    def text_count(self) -> int:
        return len(self.text_offsets) - 1

    @cached_property
    def text_bounds(self) -> np.ndarray:
        """The index of each text's first word, and then the number of words."""
        return self.start.searchsorted(self.text_offsets)

    def find_texts(self, indices: np.ndarray) -> np.ndarray:
        """Return the index of the text that holds each of the words at `indices`."""
        return self.text_bounds.searchsorted(indices, side="right") - 1

    def find_covering_words(self, offsets: np.ndarray) -> np.ndarray:
        """(N, 2) start and end offsets -> (N, 2) first and last word. If none, last < first."""
        first = self.end.searchsorted(offsets[:, 0], side="right")
        return np.column_stack([first, self.start.searchsorted(offsets[:, 1]) - 1])

    def find_line_ends(self) -> np.ndarray:
        """Return the index of each word that a line break follows."""
        view = self.view or "\n".join(doc.text for doc in self.docs)
        breaks = np.cumsum([len(line) + 1 for line in view.split("\n")]) - 1
        return self.start.searchsorted(breaks) - 1


def _split_runs(parts: list[str], split_run: Callable[[str], list[str]]) -> list[str]:
    """`parts` with each unspaced run cut into words that have empty gaps between them."""
    result = parts[:1]
    for word, gap in zip(parts[1::2], parts[2::2], strict=True):
        for piece in split_run(word) if UNSPACED_SCRIPT.match(word) else [word]:
            result += (piece, "")
        result[-1] = gap
    return result
