"""Which reviews have which kinds of finding, as a sparse matrix."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array


def build_indicators(
    findings: pd.DataFrame, keys: list[str], review_count: int
) -> tuple[pd.DataFrame, csc_array]:
    """Return the distinct values of the columns `keys`, and a matrix of reviews by values.

    An entry is 1 if the review has at least one of `findings` with those values.
    """
    groups = findings.groupby(keys, observed=True)
    values = groups.size().index.to_frame(index=False)
    coordinates = (findings["review"].to_numpy(), groups.ngroup().to_numpy())
    counts = csc_array((np.ones(len(findings)), coordinates), shape=(review_count, len(values)))
    return values, counts.sign()
