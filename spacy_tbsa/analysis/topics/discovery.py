"""Discovering topics: clusters of phrases, each with a name and examples."""

import numpy as np
from scipy.sparse import csr_array

from ...pretrained.embeddings import embed_phrases, normalize_rows
from ..definitions import RESERVED_TOPICS, Definitions, index_definitions
from .clustering import cluster_by_similarity
from .phrases import Phrases, rank_phrases

TOPIC_COUNT = 18
MIN_NEW_TOPIC_COUNT = 5
EXAMPLE_COUNT = 20
MAX_PHRASE_COUNT = 1200
MAX_TOTAL_WEIGHT = 2500
MIN_PHRASE_SIMILARITY = 0.4
MIN_CLUSTER_SIMILARITY = 0.4
# Below this, like opinions are a coincidence: cords and battery life are both long.
MIN_WORD_SIMILARITY = 0.15
OPINION_PRIOR_COUNT = 5


def discover_topics(
    phrases: Phrases,
    subjects: np.ndarray,
    opinions: np.ndarray,
    is_target: np.ndarray,
    defined: Definitions,
) -> Definitions:
    """Return the definitions of the largest clusters of `subjects`.

    Args:
        phrases: The phrases that the indices refer to.
        subjects: For each finding, the index of the phrase that says what it is about.
        opinions: For each finding, the index of its opinion.
        is_target: For each finding, whether its subject is its target.
        defined: The topics that exist already. They count towards `TOPIC_COUNT`.
    """
    members, counts = (values[:MAX_PHRASE_COUNT] for values in rank_phrases(subjects))
    vectors = phrases.vectors[members]
    weights = np.sqrt(counts)
    weights = np.maximum(weights * min(1, MAX_TOTAL_WEIGHT / max(weights.sum(), 1)), 1)
    shape = (len(phrases.texts),) * 2
    is_specific = (is_target & phrases.has_content[opinions]).astype(np.float32)
    opinion_counts = csr_array((is_specific, (subjects, opinions)), shape=shape)[members]
    clusters = _cluster_members(vectors, weights, opinion_counts, phrases.vectors)

    topic_count = max(TOPIC_COUNT - len(defined.keys() - RESERVED_TOPICS), MIN_NEW_TOPIC_COUNT)
    sizes = np.bincount(clusters, counts)
    largest = np.argsort(-sizes, kind="stable")[: min(topic_count, np.count_nonzero(sizes))]
    is_named = np.isin(members, subjects[is_target])
    reserved = {*index_definitions(defined), *RESERVED_TOPICS}
    topics: Definitions = {}
    for cluster in largest:
        indices = np.flatnonzero(clusters == cluster)
        centrality = vectors[indices] @ (weights[indices] @ vectors[indices])
        scores = counts[indices] * np.maximum(centrality, 1e-6)
        ranked = indices[np.argsort(-scores, kind="stable")][:EXAMPLE_COUNT]
        examples = [index for index in ranked if phrases.texts[members[index]] not in reserved]
        if examples:
            # A noun makes a better name than an opinion: "price", not "overpriced".
            frequent = (i for i in examples if is_named[i] and 4 * counts[i] >= counts[examples[0]])
            best = next(frequent, examples[0])
            name = _choose_spelling(phrases, members[best])
            short_name = name if is_named[best] else _trim_opinion(name)
            if short_name.lower() not in reserved:
                name = short_name
            reserved.add(name.lower())
            topics[name] = phrases.texts[members[examples]].tolist()
    return topics


def _cluster_members(
    vectors: np.ndarray, weights: np.ndarray, opinion_counts: csr_array, opinion_vectors: np.ndarray
) -> np.ndarray:
    """Cluster phrases by their meaning and by the opinions on them, then cluster the clusters.

    The opinions give a word its sense in the domain: a server that is rude is a waiter. A cluster
    has more of them than its phrases, which lets "service" join "staff" in the second pass.
    """
    counts, sums = opinion_counts.sum(axis=1)[:, None], opinion_counts @ opinion_vectors
    sums -= counts * sums.sum(axis=0) / max(counts.sum(), 1)
    similarities = _compute_similarities(vectors, sums, counts)
    clusters = cluster_by_similarity(similarities, weights, MIN_PHRASE_SIMILARITY)
    distinct, codes = np.unique(clusters, return_inverse=True)
    if len(distinct) <= TOPIC_COUNT:
        return clusters
    membership = np.eye(len(distinct), dtype=np.float32)[:, codes]
    centers = normalize_rows(membership * weights @ vectors)
    similarities = _compute_similarities(centers, membership @ sums, membership @ counts)
    cluster_weights = np.sqrt(membership @ weights)
    return cluster_by_similarity(similarities, cluster_weights, MIN_CLUSTER_SIMILARITY)[codes]


def _compute_similarities(vectors: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Compare `vectors` joined with their opinions' `sums`, which weigh less at low `counts`."""
    directions = normalize_rows(sums.copy()) * counts / (counts + OPINION_PRIOR_COUNT)
    features = normalize_rows(np.hstack([vectors, directions]))
    word_similarities = vectors @ vectors.T
    is_related = word_similarities >= MIN_WORD_SIMILARITY
    return np.where(is_related, features @ features.T, word_similarities)


def _trim_opinion(opinion: str) -> str:
    """Drop the outer words without content: a topic "works great" also holds complaints."""
    words = opinion.split()
    indices = np.flatnonzero(embed_phrases(words).has_content)
    return " ".join(words[indices[0] : indices[-1] + 1]) if len(indices) else opinion


def _choose_spelling(phrases: Phrases, index: int) -> str:
    """Keep the capitals of "GPS" and "WiFi", and drop that of a sentence's first word."""
    spelling, text = phrases.spellings[index], phrases.texts[index]
    is_plain = spelling[1:].islower() and phrases.languages[index] != "de"
    return text if is_plain or spelling.lower() != text else spelling
