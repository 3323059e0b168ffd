"""How complaints are associated with ratings."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from .indicators import build_indicators

IMPACT_COLUMNS = ["cost", "cost_low", "cost_high"]
MIN_REVIEW_COUNT = 5
MAX_PREDICTOR_COUNT = 400
MIN_REVIEWS_PER_PREDICTOR = 3
_CHUNK_SIZE = 10_000


def estimate_impact(findings: pd.DataFrame, key: str, ratings: pd.Series) -> pd.DataFrame:
    """Return the stars that a complaint about each value of `key` costs a review.

    It is a least-squares regression of the rating on whether a review complains about, and
    whether it praises, each value. The 95% interval uses HC3 standard errors, as the spread of
    ratings differs from one complaint to another.

    Args:
        findings: Findings with `review`, `label` and the column `key`.
        key: The column that names the topic or target.
        ratings: The rating of each review, or NaN.

    Returns:
        `IMPACT_COLUMNS`, indexed by the values whose cost the data can determine.
    """
    is_rated = ratings.notna().to_numpy()
    polar = findings[findings["label"].isin(["negative", "positive"])]
    predictors, indicators = build_indicators(polar, [key, "label"], len(ratings))
    indicators = indicators.tocsr()[is_rated]
    counts = indicators.sum(axis=0)
    limit = min(MAX_PREDICTOR_COUNT, is_rated.sum() // MIN_REVIEWS_PER_PREDICTOR)
    chosen = np.argsort(-counts, kind="stable")[:limit]
    chosen = chosen[counts[chosen] >= MIN_REVIEW_COUNT]
    if not len(chosen):
        return pd.DataFrame(columns=IMPACT_COLUMNS, dtype=float)

    intercept = sparse.csr_array(np.ones((is_rated.sum(), 1)))
    design = sparse.hstack([indicators[:, chosen], intercept], format="csr")
    coefficients, margins = _fit_regression(design, ratings.to_numpy(float)[is_rated])
    predictors = predictors.iloc[chosen]
    costs, margins = -coefficients[:-1], margins[:-1]
    impact = pd.DataFrame(
        np.column_stack([costs, costs - margins, costs + margins]),
        columns=IMPACT_COLUMNS,
        index=predictors[key].to_numpy(),
    )
    return impact[(predictors["label"] == "negative").to_numpy()].dropna()


def _fit_regression(design: sparse.csr_array, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and their 95% margins, which are NaN for collinear columns."""
    gram = (design.T @ design).toarray()
    inverse = np.linalg.pinv(gram, rcond=1e-10, hermitian=True)
    coefficients = inverse @ (design.T @ values)
    residuals = values - design @ coefficients
    variances = np.zeros(len(gram))
    for start in range(0, len(values), _CHUNK_SIZE):
        rows = slice(start, start + _CHUNK_SIZE)
        influence = design[rows] @ inverse
        leverage = np.minimum(design[rows].multiply(influence).sum(axis=1), 0.99)
        variances += (residuals[rows] / (1 - leverage)) ** 2 @ influence**2
    # The variance of a rare predictor rests on its own few reviews.
    degrees_of_freedom = np.minimum(np.diag(gram) - 1, len(values) - len(gram))
    margins = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variances)
    is_determined = np.isclose(np.diag(inverse @ gram), 1)
    return coefficients, np.where(is_determined, margins, np.nan)
