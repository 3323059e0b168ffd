"""What a model finds in one text, in character offsets."""

from typing import NamedTuple

type Offsets = tuple[int, int]

POLARITIES = ("positive", "negative", "neutral")
REQUEST_LABEL = "request"


class Finding(NamedTuple):
    """A target, an opinion or a request.

    Attributes:
        start, end: Character offsets into the original text.
        label: A polarity, or `REQUEST_LABEL`.
        score: The probability of the span with this label, or None on a gold span.
        link: The offsets of a target's deciding opinion, or of an opinion's target.
    """

    start: int
    end: int
    label: str
    score: float | None = None
    link: Offsets | None = None


class Findings(NamedTuple):
    """The findings of one text. Each list is in text order."""

    targets: list[Finding]
    opinions: list[Finding]
    requests: list[Finding]


def get_span_keys(spans_key: str) -> dict[str, str]:
    """Map each field of `Findings` to its key in `doc.spans`, for a component's `spans_key`."""
    prefix = "" if spans_key == "targets" else f"{spans_key}_"
    return {"targets": spans_key, "opinions": f"{prefix}opinions", "requests": f"{prefix}requests"}
