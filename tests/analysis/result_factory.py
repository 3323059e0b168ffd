"""Result rows for the tests of summaries and reports, made without a model."""

import pandas as pd

from spacy_tbsa.inference.schema import RESULT_COLUMNS


def create_target(target="sound", polarity="positive", opinion="great", sentence=None, **columns):
    """Return one result, from a review that has another sentence before the finding's."""
    sentence = sentence or f"The {target} is {opinion}."
    review = f"An unquoted opening. {sentence}"
    start = review.rindex(target or opinion)
    finding = {
        "target": target,
        "start": start,
        "end": start + len(target or opinion),
        "polarity": polarity,
        "score": 0.9,
        "opinion": opinion,
        "sentence": sentence,
        "kind": "target",
    }
    return create_empty(review=review) | finding | columns


def create_opinion(opinion, polarity="negative", **columns):
    return create_target(None, polarity, opinion, f"{opinion}.", kind="opinion", **columns)


def create_request(words, **columns):
    return create_target(None, None, words, f"Please {words}.", kind="request", **columns)


def create_empty(**columns):
    """Return the result of a review without findings."""
    return dict.fromkeys(RESULT_COLUMNS[1:]) | {"language": "en", "review": "No comment."} | columns


def create_results(*rows):
    """Each result is a review of its own, unless it has a `row`."""
    return pd.DataFrame([{"row": number} | row for number, row in enumerate(rows, 1)])
