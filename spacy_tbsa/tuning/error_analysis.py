"""A model's prediction errors, by kind."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .evaluation import MEASURE_BY_KIND, Evaluation, list_spans

ERROR_KINDS = ("missed", "spurious", "wrong boundary", "wrong polarity")

type _Span = tuple[int, int, str]


class PredictionError(NamedTuple):
    """A row of the errors file.

    Attributes:
        kind: One of `ERROR_KINDS`.
        start: The offset of the gold span, or of the predicted one if there is none.
        finding: "target", "opinion" or "request".
    """

    kind: str
    gold: str
    gold_polarity: str
    predicted: str
    predicted_polarity: str
    start: int
    text: str
    finding: str


def find_errors(evaluation: Evaluation) -> list[PredictionError]:
    """Return the errors in `evaluation`, grouped by finding and kind. No span is in two."""
    errors = []
    for field in MEASURE_BY_KIND:
        field_errors = [
            PredictionError(
                kind,
                *_describe_span(gold.text, gold_span, field),
                *_describe_span(gold.text, predicted_span, field),
                (gold_span or predicted_span or (0,))[0],
                gold.text,
                field.removesuffix("s"),
            )
            for gold, predicted in zip(evaluation.gold, evaluation.predicted, strict=True)
            if getattr(gold, field) is not None
            for kind, gold_span, predicted_span in _match_spans(
                list_spans(gold, field), list_spans(predicted, field), exact=field == "targets"
            )
        ]
        errors += sorted(field_errors, key=lambda error: ERROR_KINDS.index(error.kind))
    return errors


def _match_spans(
    gold: Sequence[_Span], predicted: Sequence[_Span], *, exact: bool
) -> Iterator[tuple[str, _Span | None, _Span | None]]:
    missed, spurious = list(gold), list(predicted)
    # Matches come first, then spans with the same offsets, then the largest overlaps.
    pairs = sorted(
        (exact and a[:2] != b[:2], a[2] != b[2], -overlap, a, b)
        for a in gold
        for b in predicted
        if (overlap := min(a[1], b[1]) - max(a[0], b[0])) > 0
    )
    for wrong_boundary, wrong_polarity, _, gold_span, predicted_span in pairs:
        if gold_span in missed and predicted_span in spurious:
            missed.remove(gold_span)
            spurious.remove(predicted_span)
            if wrong_boundary or wrong_polarity:
                yield (
                    "wrong boundary" if wrong_boundary else "wrong polarity",
                    gold_span,
                    predicted_span,
                )
    yield from (("missed", span, None) for span in missed)
    yield from (("spurious", None, span) for span in spurious)


def _describe_span(text: str, span: _Span | None, field: str) -> tuple[str, str]:
    if span is None:
        return "", ""
    return text[span[0] : span[1]], "" if field == "requests" else span[2]
