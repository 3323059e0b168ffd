"""Assigning phrases to defined topics."""

import numpy as np
import pandas as pd

from ...pretrained.embeddings import normalize_rows
from ..definitions import OTHER_TOPIC, RESERVED_TOPICS, Definitions, index_definitions
from .phrases import Phrases

# A phrase that is less similar to every topic goes to "other".
MIN_SIMILARITY = 0.35
# A phrase that is this similar to a topic of the user's takes no part in discovery.
MIN_DEFINED_SIMILARITY = 0.5


def assign_phrases(phrases: Phrases, definitions: Definitions) -> np.ndarray:
    """Return each phrase's topic: the one that lists it, or else the most similar one."""
    return _find_topics(phrases, definitions, MIN_SIMILARITY).fillna(OTHER_TOPIC).to_numpy()


def find_defined_phrases(phrases: Phrases, definitions: Definitions) -> np.ndarray:
    """Return for each phrase whether it clearly belongs to one of `definitions`."""
    return _find_topics(phrases, definitions, MIN_DEFINED_SIMILARITY).notna().to_numpy()


def _find_topics(phrases: Phrases, definitions: Definitions, min_similarity: float) -> pd.Series:
    listed = index_definitions(definitions)
    topics = np.full(len(phrases.texts), None)
    best = np.full(len(phrases.texts), min_similarity, np.float32)
    for name in sorted(definitions.keys() - RESERVED_TOPICS):
        # A name stands for its topic only if nothing else does, so renaming moves no finding.
        examples = phrases.embed_texts(definitions[name] or [name])
        center = normalize_rows(examples.sum(axis=0, keepdims=True))
        # The centre resists one odd example, and the nearest example serves a merged topic.
        products = np.vstack([center, examples]) @ phrases.vectors.T
        similarities = (products[0] + products[1:].max(axis=0)) / 2
        topics[similarities > best] = name
        best = np.maximum(best, similarities)
    indices = phrases.texts.get_indexer(pd.Index(list(listed), dtype=object))
    topics[indices[indices >= 0]] = np.array(list(listed.values()), object)[indices >= 0]
    return pd.Series(topics, dtype=object)
