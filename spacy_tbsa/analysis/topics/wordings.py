"""Merging like wordings of one complaint, praise or request within a topic."""

import numpy as np
import pandas as pd

from ..definitions import OVERALL_TOPIC
from .clustering import cluster_by_similarity
from .phrases import Phrases, rank_phrases

GENERAL_WORDING = "(in general)"
MIN_SIMILARITY = 0.55
MIN_NEIGHBOR_SIMILARITY = 0.65
# In each topic and label these are clustered, and a rarer phrase joins the nearest of them.
MAX_PHRASE_COUNT = 600
MAX_WEIGHT = 4


def merge_wordings(findings: pd.DataFrame, phrases: Phrases, opinions: np.ndarray) -> pd.Series:
    """Return for each finding the commonest phrase that says the same as its opinion.

    It is empty for a finding without an opinion, and for a rare one that is like no other.

    Args:
        findings: Findings with their `topic` and `label`.
        phrases: Their phrases.
        opinions: The phrase index of each finding's opinion.
    """
    wordings = np.full(len(findings), "", object)
    has_opinion = (findings["opinion"] != "").to_numpy()
    for (topic, _), indices in findings.groupby(["topic", "label"], observed=True).indices.items():
        indices = indices[has_opinion[indices]]
        members, counts = rank_phrases(opinions[indices])
        names = _name_members(phrases, members, counts, topic)
        wordings[indices] = names[pd.Index(members).get_indexer(opinions[indices])]
    return pd.Series(wordings, index=findings.index, dtype="str")


def _name_members(
    phrases: Phrases, members: np.ndarray, counts: np.ndarray, topic: str
) -> np.ndarray:
    texts = phrases.texts[members].to_numpy()
    names = np.full(len(members), "", object)
    # Of a specific topic, "bad", "awful" and "the worst" all say the same.
    is_general = ~phrases.has_content[members] & (topic != OVERALL_TOPIC)
    names[is_general] = GENERAL_WORDING
    frequent, rare = np.split(np.flatnonzero(~is_general), [MAX_PHRASE_COUNT])
    vectors = phrases.vectors[members[frequent]]
    weights = np.minimum(np.sqrt(counts[frequent]), MAX_WEIGHT)
    clusters = cluster_by_similarity(vectors @ vectors.T, weights, MIN_SIMILARITY)
    for indices in pd.Series(clusters).groupby(clusters).indices.values():
        cluster = frequent[indices]
        centrality = vectors[indices] @ (counts[cluster] @ vectors[indices])
        lengths = [len(text) for text in texts[cluster]]
        best = np.lexsort((lengths, -centrality.round(3), -counts[cluster]))[0]
        names[cluster] = texts[cluster[best]]
    if len(rare):
        similarities = phrases.vectors[members[rare]] @ vectors.T
        is_near = similarities.max(axis=1) >= MIN_NEIGHBOR_SIMILARITY
        names[rare] = np.where(is_near, names[frequent[similarities.argmax(axis=1)]], "")
    return names
