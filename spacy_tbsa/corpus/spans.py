"""The span lists in the JSON of spaCy, Prodigy, doccano and Label Studio."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .labels import TARGET, Label, find_polarity, split_label_name

type JsonObject = dict[str, Any]

# The value keys of Label Studio's control tags, each of which holds a list of names.
LABEL_STUDIO_KEYS = ("labels", "hypertextlabels", "paragraphlabels", "choices", "taxonomy")


def is_span_list(value: Any) -> bool:
    """Return whether `value` is a list of objects or lists, or is empty."""
    return isinstance(value, list) and all(isinstance(span, list | dict) for span in value)


def parse_spans(spans: Iterable[Any], default_kind: str = TARGET) -> list[tuple[Any, Label]]:
    """Return an (id, label) pair for each of `spans`. Without an "id", it is the offsets.

    A span is an object or `[start, end, name]`. It has `default_kind` unless it names its own.
    """
    return [pair for span in spans for pair in _parse_span(span, default_kind)]


def merge_regions(regions: Iterable[JsonObject]) -> list[JsonObject]:
    """Merge those of Label Studio's `regions` that are one span under several control tags."""
    merged: dict[Any, JsonObject] = defaultdict(lambda: {"labels": []})
    for region in regions:
        key = region.get("id") or repr([region.get(name) for name in ("start", "end", "text")])
        merged[key] = merged[key] | region | {"labels": merged[key]["labels"] + get_names(region)}
        for name in LABEL_STUDIO_KEYS[1:]:
            merged[key].pop(name, None)
    return list(merged.values())


def get_names(region: JsonObject) -> list[Any]:
    """Return the names that Label Studio's control tags give `region`."""
    names = []
    for key in LABEL_STUDIO_KEYS:
        for item in _as_list(region.get(key) or []):
            names += _as_list(item)  # A taxonomy holds paths.
    return names


def _parse_span(span: Any, default_kind: str) -> Iterator[tuple[Any, Label]]:
    if not isinstance(span, dict):
        span = dict(zip(("start", "end", "label"), span, strict=False))
    start, end = (span.get(key, span.get(f"{key}_offset")) for key in ("start", "end"))
    label_id = span.get("id", (start, end))
    if "startOffset" in span:
        # In HTML, `start` and `end` are XPaths, and the offsets count rendered text.
        start = end = None
    names = get_names(span) or [span[key] for key in ("polarity", "label") if key in span]
    kind, polarities = _split_names([span.get("kind") or default_kind, *names])
    words, link = span.get("text"), span.get("opinion" if kind == TARGET else "target")
    if kind == TARGET:
        words = words or span.get("target")
    if link and not isinstance(link, str):
        link = link[0], link[1]
    for polarity in polarities:
        yield label_id, Label(polarity, start, end, str(words or ""), link or None, kind)


def _split_names(names: Sequence[Any]) -> tuple[str, list[Any]]:
    """Return the last kind in `names`, and their polarities. Other names are categories."""
    kinds, rest = zip(*map(split_label_name, names), strict=True)
    if kinds[0] is None:
        raise ValueError(f"unknown kind {names[0]!r}: use target, opinion or request")
    others = [name for name in rest if name is not None]
    polarities = [name for name in others if find_polarity(name)]
    return next(filter(None, reversed(kinds))), polarities or others or [None]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
