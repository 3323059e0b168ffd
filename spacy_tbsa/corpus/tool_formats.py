"""Reading the JSON of Prodigy, doccano, Label Studio and spaCy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from .labels import (
    OPINION,
    REQUEST,
    Entry,
    Label,
    Relation,
    apply_relations,
    create_entry,
    find_polarity,
)
from .research_formats import parse_tsa_md
from .spans import JsonObject, get_names, is_span_list, merge_regions, parse_spans

EXPECTED_FORM = '{"text": ..., "spans": [{"start": ..., "end": ..., "label": ...}]}'
# Lists the kinds that an item is labelled with, so that having none differs from being unlabelled.
DECLARED_KINDS_KEY = "labelled"
_KIND_BY_KEY = {"opinions": OPINION, "requests": REQUEST}
_SPAN_KEYS = ("spans", "targets", "label", "labels", "entities", "ents", "annotations")
_OTHER_TEXT_KEYS = ("data", "sentence", "review")
# In these Prodigy interfaces the annotator cannot add a missing span.
_BINARY_VIEWS = ("ner", "spans", "classification", "choice", "text")


def parse_item(item: Any, text_key: str | None = None) -> Iterator[Entry]:
    """Yield an entry for each set of labels in the JSON value `item`, as from several annotators.

    `text_key` names the text, if it is neither "text" nor the only string.
    """
    if isinstance(item, list):  # spaCy's (text, annotations) pairs
        text, annotations = item
        item = {"text": text, **annotations}
    if isinstance(item.get("data"), dict):
        fields, entries = item["data"], _parse_label_studio_task(item)
    else:
        fields, entries = item, _parse_flat_item(item)
    text = _get_text(fields, text_key)
    keys = [*fields.get(DECLARED_KINDS_KEY, ())] if _has_list(fields, DECLARED_KINDS_KEY) else []
    kinds = {kind for key, kind in _KIND_BY_KEY.items() if key in keys}
    for entry in entries:
        yield replace(entry, text=text, declared_kinds=entry.declared_kinds | kinds)


def parse_regions(regions: Sequence[JsonObject], relations: Sequence[Relation] = ()) -> Entry:
    """Return an entry, without its text, for Label Studio's `regions` and `relations`."""
    spans = [region for region in regions if "start" in region or "startOffset" in region]
    polarities = [name for region in regions for name in get_names(region) if find_polarity(name)]
    if polarities and not spans:
        return Entry(problem=f"the whole text is labelled {polarities[0]!r}, and no span is")
    return Entry(labels=apply_relations(parse_spans(merge_regions(spans)), relations))


def is_region_list(value: Any) -> bool:
    """Return whether `value` is a control tag's value in Label Studio's JSON-MIN or CSV export."""
    return (
        is_span_list(value)
        and bool(value)
        and all(isinstance(region, dict) and get_names(region) for region in value)
    )


def _parse_label_studio_task(task: JsonObject) -> Iterator[Entry]:
    """Predictions and drafts are not labels, and are never read."""
    annotations = task.get("annotations") or task.get("completions") or []
    annotations = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    for annotation in [a for a in annotations if a.get("ground_truth")] or annotations:
        results = annotation["result"]
        regions = [
            result["value"] | ({"id": result["id"]} if "id" in result else {})
            for result in results
            if "value" in result and result.get("type") != "textarea"
        ]
        relations = [
            Relation(result["from_id"], result["to_id"], name)
            for result in results
            if result.get("type") == "relation"
            for name in result.get("labels") or [None]
        ]
        yield parse_regions(regions, relations)
    if not annotations:
        yield Entry()


def _parse_flat_item(item: JsonObject) -> Iterator[Entry]:
    if _has_list(item, "targets") and any("location" in target for target in item["targets"]):
        yield create_entry(parse_tsa_md(item))
        return
    if isinstance(item.get("spans"), dict):  # Doc.to_json
        item = item | {"spans": None, "ents": None} | item["spans"]
    answer = item.get("answer")
    region_lists = [value for value in item.values() if is_region_list(value)]
    span_keys = [key for key in _SPAN_KEYS if is_span_list(item.get(key))]
    if answer in ("reject", "ignore"):
        yield Entry()
    elif item.get("_view_id") in _BINARY_VIEWS:
        yield Entry(
            problem=f"Prodigy's {item['_view_id']!r} interface does not label every span of a "
            "text: complete it with ner.manual or spans.manual"
        )
    elif region_lists and "spans" not in span_keys:
        regions = [region for region_list in region_lists for region in region_list]
        yield replace(parse_regions(regions), supports_links=False)
    elif span_keys:
        # A file that went from one tool into another has both tools' keys. They must agree.
        yield from (_parse_span_key(item, key) for key in span_keys)
    elif any(item.get(key) for key in _SPAN_KEYS):
        yield Entry(problem=f"the labels are not of the form {EXPECTED_FORM}")
    elif answer == "accept":
        yield Entry(labels=[])
    else:  # Label Studio's JSON-MIN omits the key if nothing is marked.
        yield Entry(labels=[] if item.get("annotation_id") else None, may_be_unlabelled=True)


def _parse_span_key(item: JsonObject, key: str) -> Entry:
    answers = [span.get("answer") if isinstance(span, dict) else None for span in item[key]]
    # A rejected span may only have had the wrong polarity, so it does not prove "no targets".
    if "ignore" in answers or set(answers) == {"reject"}:
        return Entry()
    spans = [span for span, answer in zip(item[key], answers, strict=True) if answer != "reject"]
    labels = parse_spans(spans)
    kinds = {name: kind for name, kind in _KIND_BY_KEY.items() if is_span_list(item.get(name))}
    for name, kind in kinds.items():
        labels += parse_spans(item[name], kind)
    is_doccano = key in ("label", "labels") or any("start_offset" in span for span in spans)
    return Entry(
        labels=apply_relations(*_identify_relations(item.get("relations") or [], labels)),
        browser_offsets=is_doccano,
        may_be_unlabelled=key not in ("spans", "targets"),
        declared_kinds=frozenset(kinds.values()),
        supports_links="relations" in item,
        mentions=tuple((int(start), int(end)) for start, end in item.get("mentions", ())),
    )


def _identify_relations(
    relations: Sequence[JsonObject], labels: list[tuple[Any, Label]]
) -> tuple[list[tuple[Any, Label]], list[Relation]]:
    """doccano refers to spans by id, and Prodigy by offsets."""
    if not any("head_span" in relation for relation in relations):
        return labels, [Relation(r["from_id"], r["to_id"], r.get("type")) for r in relations]
    get_offsets = itemgetter("start", "end")
    return [((label.start, label.end), label) for _, label in labels], [
        Relation(get_offsets(r["head_span"]), get_offsets(r["child_span"]), r.get("label"))
        for r in relations
    ]


def _get_text(fields: JsonObject, text_key: str | None) -> str:
    string_keys = [key for key, value in fields.items() if isinstance(value, str)]
    if text_key or "text" in string_keys:
        candidates = [key for key in string_keys if key == (text_key or "text")]
    else:
        candidates = [key for key in string_keys if key in _OTHER_TEXT_KEYS] or string_keys
    if len(candidates) != 1:
        raise ValueError(
            f"no {text_key or 'text'!r} among the keys {string_keys} (--text-column names the text)"
        )
    return fields[candidates[0]]


def _has_list(fields: JsonObject, key: str) -> bool:
    return isinstance(fields.get(key), list)
