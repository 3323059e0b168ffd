"""Average-linkage clustering of weighted items."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform


def cluster_by_similarity(
    similarities: np.ndarray, weights: np.ndarray, min_similarity: float
) -> np.ndarray:
    """Return a cluster number for each item.

    Args:
        similarities: The square matrix of the items' similarities, which are at most 1.
        weights: Each item's weight. It is at least 1, and is rounded.
        min_similarity: Two clusters merge while the mean similarity between them is at least this.
    """
    if len(weights) < 2:
        return np.zeros(len(weights), int)
    distances = np.maximum(1 - similarities, 0)
    np.fill_diagonal(distances, 0)
    # SciPy takes no weights, so an item is repeated instead.
    repeat_counts = weights.round().astype(int)
    repeats = np.repeat(np.arange(len(weights)), repeat_counts)
    tree = linkage(squareform(distances[np.ix_(repeats, repeats)], checks=False), "average")
    return fcluster(tree, 1 - min_similarity, "distance")[np.cumsum(repeat_counts) - 1]
