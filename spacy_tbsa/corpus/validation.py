"""Turning an entry into a record. An invalid entry raises `ValueError`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from .labels import (
    OPINION,
    REQUEST,
    TARGET,
    Entry,
    compute_gap,
    merge_opinions,
    merge_targets,
    parse_polarity,
)
from .offsets import find_nearest_words, locate_labels, validate_offsets
from .records import Offsets, Opinion, Record, Target

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_URL = re.compile(r"\s*([a-z][a-z0-9-]*://\S+|/data/(upload|local-files)/.+)\s*")


def create_record(entry: Entry, labelled_kinds: Collection[str], *, signed: bool) -> Record:
    """Validate the labels of `entry`, and return them as a record.

    Args:
        entry: A labelled text.
        labelled_kinds: Which of `OPINION` and `REQUEST` the text is labelled with.
        signed: Whether 1 and 0 are polarities.
    """
    if entry.problem or not entry.text.strip():
        raise ValueError(entry.problem or "there is no text")
    if _URL.fullmatch(entry.text):
        raise ValueError("the text is a URL: replace it with the content that it refers to")
    # Half an emoji, from a truncated text, can be neither tokenised nor encoded.
    text = _LONE_SURROGATE.sub("\ufffd", entry.text)
    labels = sorted(entry.labels or [], key=lambda label: label.kind != TARGET)
    locations = locate_labels(text, labels, browser_offsets=entry.browser_offsets)
    targets: list[Target] = []
    opinions: list[Opinion] = []
    requests: set[Offsets] = set()
    for label, (span, link) in zip(labels, locations, strict=True):
        if label.kind == REQUEST:
            requests.add(span)
            continue
        polarity = parse_polarity(label.polarity, signed=signed)
        if label.kind == OPINION:
            target = _find_target(text, targets, link or label.link, span) if label.link else None
            opinions.append(Opinion(*span, polarity, target))
            continue
        if label.link and isinstance(label.link, str):
            link = find_nearest_words(text, label.link, OPINION, span)
        targets.append(Target(*span, polarity, link))
    if entry.single_polarity:
        _check_polarities(text, targets)
    merged_targets = merge_targets(Record(text, tuple(targets)))
    return Record(
        text,
        tuple(_assign_deciding_opinion(target, opinions) for target in merged_targets),
        tuple(validate_offsets(text, *mention) for mention in entry.mentions),
        entry.words,
        _collect_opinions(opinions, targets) if OPINION in labelled_kinds else None,
        tuple(sorted(requests)) if REQUEST in labelled_kinds else None,
    )


def _find_target(
    text: str, targets: Sequence[Target], link: str | Offsets, opinion: Offsets
) -> Offsets:
    spans = [(target.start, target.end) for target in targets]
    if isinstance(link, str):
        words = link.casefold().split()
        spans = [span for span in spans if text[slice(*span)].casefold().split() == words]
    else:
        spans = [span for span in spans if span == link]
    if not spans:
        raise ValueError(f"the opinion {text[slice(*opinion)]!r} links to {link!r}, not a target")
    return min(spans, key=lambda span: compute_gap(span, opinion))


def _check_polarities(text: str, targets: Sequence[Target]) -> None:
    """Two polarities for one span need two different opinions."""
    polarities: dict[tuple[int, int, Offsets | None], str] = {}
    for target in targets:
        key = target.start, target.end, target.opinion
        if polarities.setdefault(key, target.polarity) != target.polarity:
            raise ValueError(f"contradictory polarities for {text[target.start : target.end]!r}")


def _assign_deciding_opinion(target: Target, opinions: Sequence[Opinion]) -> Target:
    span = target.start, target.end
    candidates = [
        (o.polarity != target.polarity, compute_gap((o.start, o.end), span), (o.start, o.end))
        for o in opinions
        if o.target == span
    ]
    if target.opinion or not candidates:
        return target
    return replace(target, opinion=min(candidates)[2])


def _collect_opinions(
    opinions: Sequence[Opinion], targets: Sequence[Target]
) -> tuple[Opinion, ...]:
    """Add the opinions that only a target's label states."""
    quoted = [
        Opinion(*target.opinion, target.polarity, (target.start, target.end))
        for target in targets
        if target.opinion
        and all(compute_gap(target.opinion, (other.start, other.end)) >= 0 for other in opinions)
    ]
    return merge_opinions([*opinions, *quoted])
