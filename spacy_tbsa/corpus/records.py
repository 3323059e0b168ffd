"""The one record type that every annotation format is read into."""

from dataclasses import dataclass

from ..model.findings import Offsets

__all__ = ["Offsets", "Opinion", "Record", "Target"]


@dataclass(frozen=True, order=True)
class Target:
    """A labelled target, in character offsets. `opinion` is the one that decides `polarity`."""

    start: int
    end: int
    polarity: str
    opinion: Offsets | None = None


@dataclass(frozen=True, order=True)
class Opinion:
    """A labelled opinion, in character offsets. `target` is None if the text names none."""

    start: int
    end: int
    polarity: str
    target: Offsets | None = None


@dataclass(frozen=True)
class Record:
    """A text with its labels.

    Attributes:
        text: The text that all offsets refer to.
        targets: Every target.
        mentions: Spans that are known to carry no opinion.
        words: The source's own tokens, where results are compared on them. `text` is then the
            words joined by spaces.
        opinions: Every opinion, with or without a target, or None if they are not labelled.
        requests: Every request, or None if they are not labelled.
    """

    text: str
    targets: tuple[Target, ...] = ()
    mentions: tuple[Offsets, ...] = ()
    words: tuple[str, ...] | None = None
    opinions: tuple[Opinion, ...] | None = None
    requests: tuple[Offsets, ...] | None = None
