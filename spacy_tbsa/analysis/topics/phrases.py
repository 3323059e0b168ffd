"""The distinct targets and opinions of a set of findings, with their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...pretrained.embeddings import embed_phrases
from ..targets import normalize_phrase


@dataclass(frozen=True)
class Phrases:
    """Distinct normalised phrases. Each attribute has an entry per phrase.

    Attributes:
        texts: The phrases, in the order of their hashes: the order of the input has no effect,
            and a cut through equally frequent phrases is a random sample.
        spellings: The commonest spelling.
        languages: The language of that spelling.
        vectors, has_content: See `Embeddings`.
    """

    texts: pd.Index
    spellings: np.ndarray
    languages: np.ndarray
    vectors: np.ndarray
    has_content: np.ndarray

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return the vectors of `texts`, each in the language that it has among the phrases."""
        indices = self.texts.get_indexer(pd.Index(texts, dtype=object))
        languages = [self.languages[index] if index >= 0 else "" for index in indices]
        return embed_phrases(texts, languages).vectors


def collect_phrases(findings: pd.DataFrame) -> tuple[Phrases, np.ndarray, np.ndarray]:
    """Return the phrases of `findings`, and the phrase index of each target and each opinion."""
    codes, spellings = pd.factorize(pd.concat([findings["target_name"], findings["opinion"]]))
    spellings = spellings.to_numpy(object)
    normalized = np.array([normalize_phrase(text) for text in spellings], object)
    _, first_indices, phrase_codes = np.unique(
        pd.util.hash_array(normalized), return_index=True, return_inverse=True
    )
    language_codes, language_names = pd.factorize(findings["language"], sort=True)
    uses = pd.DataFrame({"spelling": codes, "language": np.tile(language_codes, 2)})
    uses = uses.value_counts(sort=False).reset_index()
    uses["phrase"] = phrase_codes[uses["spelling"]]
    # Among equally common spellings, lower case comes first.
    uses["is_cased"] = (spellings != normalized[first_indices][phrase_codes])[uses["spelling"]]
    uses["hash"] = pd.util.hash_array(spellings)[uses["spelling"]]
    order = ["phrase", "count", "is_cased", "hash", "language"]
    uses = uses.sort_values(order, ascending=[name != "count" for name in order])
    commonest = uses.drop_duplicates("phrase")
    texts = pd.Index(normalized[first_indices], dtype=object)
    languages = language_names.to_numpy(object)[commonest["language"]]
    embeddings = embed_phrases(texts.tolist(), languages.tolist())
    phrases = Phrases(texts, spellings[commonest["spelling"]], languages, *embeddings)
    targets, opinions = phrase_codes[codes].reshape(2, len(findings))
    return phrases, targets, opinions


def rank_phrases(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct values of `indices`, the commonest first, and their counts."""
    distinct, counts = np.unique(indices, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return distinct[order], counts[order]
