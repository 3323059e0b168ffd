"""Reading ratings as exports store them."""

import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import pandas as pd

from ..errors import TbsaError

MAX_OUTLIER_SHARE = 0.2

_NUMBER = r"(\d+(?:[.,]\d+)?)"
# "4", "4 stars", "Rated 4.0 out of 5", "4,0 von 5 Sternen", "4/5"; not a date such as "4-May".
_RATING = re.compile(
    rf"(?:[^\d-]{{0,20}}[ :_])?{_NUMBER}(?:(?: ?/ ?| [^\d]{{1,12}} ){_NUMBER})?"
    r"(?:-stars?|[^\d-]{0,20})"
)
# Japanese states the scale first.
_SCALE_FIRST = re.compile(rf"{_NUMBER}つ星のうち{_NUMBER}")
_NUMBER_WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}


class _Rating(NamedTuple):
    value: float
    scale: float | None = None


def parse_ratings(cells: pd.Series) -> pd.Series:
    """Return each of `cells` as a number, or NaN where it holds no rating.

    Ratings that state different scales, such as 4/5 and 8/10, are converted to the commonest.
    """
    texts = cells.astype("str")
    counts = texts.value_counts().sort_index().to_dict()
    ratings = {text: rating for text in counts if (rating := _parse_rating(text))}
    unreadable = {text: count for text, count in counts.items() if text not in ratings}
    if len(cells) and sum(unreadable.values()) >= sum(counts[text] for text in ratings):
        example = max(unreadable, key=unreadable.__getitem__, default="")
        raise TbsaError(
            f"Column {cells.name!r} does not hold ratings such as 4, 4/5 or '4.0 out of 5 stars': "
            f"it has values like {example[:40]!r}. Choose another column with --rating."
        )
    scale_counts: Counter[float] = Counter()
    for text, (_, scale) in ratings.items():
        if scale:
            scale_counts[scale] += counts[text]
    main_scale = max(scale_counts, key=scale_counts.__getitem__, default=math.inf)
    for text, (value, scale) in ratings.items():
        if scale is None and (len(scale_counts) > 1 or value > main_scale):
            raise TbsaError(
                f"Column {cells.name!r} mixes rating scales: {text!r} states none, and others are "
                f"out of {' and '.join(f'{known:g}' for known in scale_counts)}. Use one scale."
            )
    values = {
        text: value * main_scale / scale if scale else value
        for text, (value, scale) in ratings.items()
    }
    numbers = texts.map(values).astype(float)
    # Among ratings up to 10, a rare 99 is a code for "none", and would dominate the regression.
    is_outlier = numbers > 10
    return (
        numbers.mask(is_outlier)
        if is_outlier.sum() <= MAX_OUTLIER_SHARE * numbers.count()
        else numbers
    )


def _parse_rating(text: str) -> _Rating | None:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\ufe0f", "").split())
    if re.fullmatch("[★⭐☆ ]+", text):
        return _Rating(len(re.findall("[★⭐]", text)))
    if (word := re.sub(r"[ _]stars?$", "", text)) in _NUMBER_WORDS:
        return _Rating(_NUMBER_WORDS[word])
    if match := _SCALE_FIRST.fullmatch(text):
        numbers = match[2], match[1]
    elif match := _RATING.fullmatch(text):
        numbers = match[1], match[2]
    else:
        return None
    rating = _Rating(*(float(number.replace(",", ".")) for number in numbers if number))
    return rating if rating.value <= (rating.scale or 100) else None
