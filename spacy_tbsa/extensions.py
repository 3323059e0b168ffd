"""Findings on a Doc: the span groups, and `span._.polarity`, `score`, `opinion` and `target`.

A span's `id_` is the key of its group, so two components never share a value. Values sit in
`doc.user_data` under keys shaped like spaCy's own, which `Doc.from_docs` knows how to shift;
for the same reason a link's offsets are relative to its span. A value is the score, then any
link's start and end, the name of its extension, its label and the key of its group.
"""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from .errors import TbsaError
from .model.findings import POLARITIES, Finding, Findings, get_span_keys
from .retokenization import split_tokens_at

_LINKS = {"targets": ("opinion", "opinions"), "opinions": ("target", "targets")}


def register_extensions() -> None:
    """Register the four `Span` extensions. Adding the component does so too.

    Raises:
        TbsaError: Other code has registered one of the names.
    """
    getters = {
        "polarity": get_polarity,
        "score": get_score,
        "opinion": get_opinion,
        "target": get_target,
    }
    for name, getter in getters.items():
        if Span.has_extension(name) and Span.get_extension(name)[2] is not getter:
            raise TbsaError(
                f"span_tbsa sets `span._.{name}`, and other code has registered that extension. "
                f"Rename or remove it, or add the component with `set_extensions` false."
            )
    for name, getter in getters.items():
        Span.set_extension(name, getter=getter, force=True)


def set_findings(doc: Doc, spans_key: str, findings: Findings, *, split_tokens: bool) -> None:
    """Write `findings` to the span groups of `spans_key` on `doc`.

    A finding that covers part of a token splits it if `split_tokens`, and else grows to cover it.
    """
    keys = get_span_keys(spans_key)
    groups = _create_spans(doc, keys, findings)
    if any(span is None for spans in groups for span in spans):
        if split_tokens:
            links = [target.link for target in findings.targets if target.link]
            spans = [*links, *(finding[:2] for group in findings for finding in group)]
            split_tokens_at(doc, {offset for span in spans for offset in span})
        findings = _expand_to_tokens(doc, findings)
        groups = _create_spans(doc, keys, findings)
    for (kind, key), group, group_spans in zip(keys.items(), findings, groups, strict=True):
        doc.spans[key] = SpanGroup(doc, name=key, spans=group_spans)
        if not group:
            continue
        link_name, link_kind = _LINKS.get(kind, ("", kind))
        labels = {linked[:2]: linked.label for linked in getattr(findings, link_kind)}
        for start, end, label, score, link in group:
            value: tuple[Any, ...] = (score,)
            if link:
                linked = (link_name, labels.get(link, label), keys[link_kind])
                value += (link[0] - start, link[1] - start, *linked)
            doc.user_data[_create_data_key(key, start, end)] = value


def get_findings(doc: Doc, spans_key: str = "targets") -> Findings:
    """Return the spans that the component with `spans_key` set on `doc`, as offsets."""
    keys = get_span_keys(spans_key).values()
    return Findings(*([*map(_read_finding, doc.spans.get(key, ()))] for key in keys))


def convert_to_json(doc: Doc, spans_key: str = "targets") -> dict[str, Any]:
    """Return `doc.to_json()`, with the `score` and link of each span of `spans_key`'s groups."""
    data = doc.to_json()
    keys = get_span_keys(spans_key).items()
    for (kind, key), group in zip(keys, get_findings(doc, spans_key), strict=True):
        for item, finding in zip(data.get("spans", {}).get(key, ()), group, strict=True):
            item["score"] = finding.score
            if kind in _LINKS:
                item[_LINKS[kind][0]] = finding.link and list(finding.link)
    return data


def get_polarity(span: Span) -> str | None:
    return span.label_ if span.label_ in POLARITIES else None


def get_score(span: Span) -> float | None:
    return _read_finding(span).score


def get_opinion(span: Span) -> Span | None:
    return _get_linked_span(span, "opinion")


def get_target(span: Span) -> Span | None:
    return _get_linked_span(span, "target")


def _get_linked_span(span: Span, name: str) -> Span | None:
    link = _read_finding(span).link
    # Docs from version 0.1 store only a target's opinion, and only its offsets.
    link_name, label, key = _get_value(span)[3:] or ("opinion", "", "")
    if link is None or link_name != name:
        return None
    return span.doc.char_span(*link, label, alignment_mode="expand", span_id=key)


def _read_finding(span: Span) -> Finding:
    start, value = span.start_char, _get_value(span)
    link = (start + value[1], start + value[2]) if len(value) > 1 else None
    return Finding(start, span.end_char, span.label_, value[0], link)


def _get_value(span: Span) -> Sequence[Any]:
    key = _create_data_key(span.id_, span.start_char, span.end_char)
    return span.doc.user_data.get(key, (None,))


def _create_data_key(group_key: str, start: int, end: int) -> Any:
    return "._.", f"span_tbsa:{group_key}", start, end


def _create_spans(doc: Doc, keys: dict[str, str], findings: Findings) -> list[list[Any]]:
    return [
        [doc.char_span(start, end, label, span_id=key) for start, end, label, _, _ in group]
        for key, group in zip(keys.values(), findings, strict=True)
    ]


def _expand_to_tokens(doc: Doc, findings: Findings) -> Findings:
    """Grow each finding to whole tokens. Of two that only then overlap, the first stays."""

    def expand_offsets(start: int, end: int) -> tuple[int, int]:
        span = doc.char_span(start, end, alignment_mode="expand")
        assert span is not None
        return span.start_char, span.end_char

    groups = []
    for group in findings:
        expanded: list[Finding] = []
        previous_end = 0
        for finding in group:
            start, end = expand_offsets(finding.start, finding.end)
            if not (expanded and previous_end <= finding.start and start < expanded[-1].end):
                link = finding.link and expand_offsets(*finding.link)
                expanded.append(finding._replace(start=start, end=end, link=link))
                previous_end = finding.end
        groups.append(expanded)
    return Findings(*groups)
