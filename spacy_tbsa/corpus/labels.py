"""Labels as a file states them, before they are validated."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .records import Offsets, Opinion, Record, Target

TARGET, OPINION, REQUEST = "target", "opinion", "request"

_SPELLINGS = {
    "positive": "positive pos + +1",
    "negative": "negative neg - -1",
    "neutral": "neutral neu neut mixed conflict",
}
_POLARITY_BY_SPELLING = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
# In a file without a minus sign these could be class numbers, where 0 is negative.
_POLARITY_BY_NUMBER = {"1": "positive", "0": "neutral"}
_KIND = "(?P<kind>target|aspect|opinion|request)"
_NAME_PATTERNS = (
    re.compile(rf"{_KIND}(?:[\s_:/-]+(?P<polarity>[a-z]+))?"),
    re.compile(rf"(?P<polarity>[a-z]+)[\s_:/-]+{_KIND}"),
)


class Label(NamedTuple):
    """A target, an opinion or a request, given by its offsets, its words or both.

    Attributes:
        polarity: As the file spells it, or None.
        start, end: In the file's offset unit, or None.
        words: The text of the span, if the file quotes it.
        link: The words or offsets of a target's deciding opinion, or of an opinion's target.
        kind: `TARGET`, `OPINION` or `REQUEST`.
        ordinal: The zero-based index of the span among the occurrences of `words`.
    """

    polarity: Any
    start: Any = None
    end: Any = None
    words: str | None = None
    link: str | Offsets | None = None
    kind: str = TARGET
    ordinal: Any = None


class Relation(NamedTuple):
    """A link between two labels, by their ids, in either direction. `name` may be a polarity."""

    first_id: Any
    second_id: Any
    name: Any = None


@dataclass
class Entry:
    """One text of a file.

    Attributes:
        labels: None if the text is unlabelled.
        location: The line, item or row in the file.
        problem: Why the text cannot be used, if its reader already knows.
        browser_offsets: Whether the format counts UTF-16 code units, and may count CRLF as one.
        may_be_unlabelled: Whether the format writes "no targets" and "not labelled" alike.
        single_polarity: Whether two polarities for one span are an error, and not a mixed opinion.
        declared_kinds: The kinds that are labelled even if the text has none of them.
        supports_links: Whether the format can link an opinion to its target.
    """

    text: str = ""
    labels: list[Label] | None = None
    location: str = ""
    problem: str | None = None
    browser_offsets: bool = False
    may_be_unlabelled: bool = False
    single_polarity: bool = False
    declared_kinds: frozenset[str] = frozenset()
    supports_links: bool = True
    mentions: tuple[Offsets, ...] = ()
    words: tuple[str, ...] | None = None

    @property
    def kinds(self) -> set[str]:
        """The kinds of `labels`."""
        return {label.kind for label in self.labels or ()}


@dataclass
class Source:
    """The entries of a file. `notes` tell the user what its reader assumed."""

    entries: list[Entry]
    notes: list[str] = field(default_factory=list)


def normalize_label_name(name: Any) -> str:
    """Return `name` in lower case, without what spreadsheets and typists append to it."""
    return str(name).strip().lower().replace("−", "-").removesuffix(".0").rstrip(".")


def find_polarity(name: Any, *, signed: bool = False) -> str | None:
    """Return the polarity that `name` spells, or None. With `signed`, 1 and 0 count too."""
    spelling = normalize_label_name(name)
    return _POLARITY_BY_SPELLING.get(spelling) or (
        _POLARITY_BY_NUMBER.get(spelling) if signed else None
    )


def parse_polarity(name: Any, *, signed: bool = False) -> str:
    """Like `find_polarity`, but raise `ValueError` if `name` is not a polarity."""
    if polarity := find_polarity(name, signed=signed):
        return polarity
    if name is None or not normalize_label_name(name):
        raise ValueError("a span has no polarity")
    raise ValueError(f"unknown label {name!r}: use positive, negative or neutral")


def split_label_name(name: Any) -> tuple[str | None, Any]:
    """Return the (kind, polarity) in a `name` such as "opinion-positive". Either may be None."""
    for pattern in _NAME_PATTERNS:
        if match := pattern.fullmatch(normalize_label_name(name)):
            kind = TARGET if match["kind"] == "aspect" else match["kind"]
            return kind, None if match["polarity"] == "term" else match["polarity"]
    return None, name


def apply_relations(
    labels: Sequence[tuple[Any, Label]], relations: Iterable[Relation]
) -> list[Label]:
    """Return the (id, label) pairs in `labels` as labels, with an opinion per relation.

    A label without a polarity takes that of its relation, or else that of the label at the other
    end. Relations other than between a target and an opinion are ignored.
    """
    indices_by_id: dict[tuple[Any, str], list[int]] = defaultdict(list)
    for index, (label_id, label) in enumerate(labels):
        indices_by_id[label_id, label.kind].append(index)
    linked: dict[int, list[Label]] = defaultdict(list)
    for first_id, second_id, name in relations:
        for target_id, opinion_id in ((first_id, second_id), (second_id, first_id)):
            for target_index in indices_by_id[target_id, TARGET]:
                for opinion_index in indices_by_id[opinion_id, OPINION]:
                    target, opinion = labels[target_index][1], labels[opinion_index][1]
                    polarity = _coalesce(opinion.polarity, find_polarity(name), target.polarity)
                    link = target.words if target.start is None else (target.start, target.end)
                    linked[opinion_index].append(opinion._replace(polarity=polarity, link=link))
                    polarity = _coalesce(target.polarity, polarity)
                    linked[target_index].append(target._replace(polarity=polarity))
    return [item for index, (_, label) in enumerate(labels) for item in linked.get(index, [label])]


def create_entry(record: Record) -> Entry:
    """Return the entry that states the labels of `record`."""
    text = record.text
    labels = [
        *(Label(t.polarity, t.start, t.end, link=t.opinion) for t in record.targets),
        *(
            Label(o.polarity, o.start, o.end, None, o.target, OPINION)
            for o in record.opinions or ()
        ),
        *(Label(None, start, end, kind=REQUEST) for start, end in record.requests or ()),
    ]
    labels = [label._replace(words=text[label.start : label.end]) for label in labels]
    return Entry(text, labels, mentions=record.mentions, words=record.words)


def parse_items[Item](
    items: Iterable[tuple[str, Item]], parse: Callable[[Item], Iterable[Entry]], expected_form: str
) -> Iterator[Entry]:
    """Apply `parse` to (location, item) pairs. A failure becomes an entry with a `problem`."""
    for location, item in items:
        try:
            entries = list(parse(item))
        except ValueError as error:
            entries = [Entry(problem=str(error))]
        except LookupError, TypeError, AttributeError, SyntaxError, RecursionError:
            entries = [Entry(problem=f"not of the form {expected_form}")]
        yield from (replace(entry, location=location) for entry in entries)


def compute_gap(first: Offsets, second: Offsets) -> int:
    """Return the number of characters between `first` and `second`; negative if they overlap."""
    return max(first[0] - second[1], second[0] - first[1])


def strip_span(text: str, start: int, end: int) -> Offsets:
    """Return the offsets of `text[start:end]` without leading and trailing whitespace."""
    words = text[start:end].lstrip()
    return end - len(words), end - len(words) + len(words.rstrip())


def merge_targets(record: Record) -> list[Target]:
    """Return one target of `record` per span. Positive and negative together are neutral."""
    targets_by_span: dict[Offsets, list[Target]] = defaultdict(list)
    for target in record.targets:
        if record.text[target.start : target.end].strip():
            targets_by_span[strip_span(record.text, target.start, target.end)].append(target)
    merged = []
    for span, targets in sorted(targets_by_span.items()):
        polarities = {target.polarity for target in targets}
        polarity = min(polarities) if polarities in ({"positive"}, {"negative"}) else "neutral"
        opinions = [(compute_gap(t.opinion, span), t.opinion) for t in targets if t.opinion]
        merged.append(Target(*span, polarity, min(opinions)[1] if opinions else None))
    return merged


def merge_opinions(opinions: Iterable[Opinion]) -> tuple[Opinion, ...]:
    """Keep one of `opinions` per span, in text order: the one with the nearest target."""

    def compute_distance(opinion: Opinion) -> float:
        span = opinion.start, opinion.end
        return float("inf") if opinion.target is None else compute_gap(opinion.target, span)

    opinions_by_span: dict[Offsets, Opinion] = {}
    for opinion in sorted(opinions, key=compute_distance):
        opinions_by_span.setdefault((opinion.start, opinion.end), opinion)
    return tuple(opinions_by_span[span] for span in sorted(opinions_by_span))


def _coalesce(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)
