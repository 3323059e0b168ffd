"""Reading labels from a DocBin."""

import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import TbsaError
from ..model.findings import get_span_keys
from .labels import OPINION, REQUEST, TARGET, Entry, Label, Source, parse_items, split_label_name

if TYPE_CHECKING:
    from spacy.tokens import Doc


def read_docbin(path: Path) -> Source:
    """Return an entry for each Doc in the DocBin at `path`."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = list(DocBin().from_disk(path).get_docs(Vocab()))
    except ValueError, KeyError, TypeError, zlib.error:
        raise TbsaError(f"{path} is not a DocBin.") from None
    keys = {key for doc in docs for key in doc.spans}
    keys -= {name for key in keys for name in get_span_keys(key).values() if name != key}
    if "targets" not in keys and len(keys) > 1:
        raise TbsaError(
            f"{path} has the span keys {sorted(keys)}. Put the targets under 'targets'."
        )
    key = "targets" if "targets" in keys else next(iter(keys), None)
    items = ((f"doc {number}", doc) for number, doc in enumerate(docs, 1))
    entries = list(parse_items(items, lambda doc: [_parse_doc(doc, key)], "that `convert` writes"))
    origin = f"doc.spans[{key!r}]" if key else "doc.ents"
    return Source(entries, [] if key == "targets" else [f"Read the targets from {origin}."])


def _parse_doc(doc: Doc, key: str | None) -> Entry:
    if not (key in doc.spans if key else doc.has_annotation("ENT_IOB")):
        return Entry(doc.text)
    keys = get_span_keys(key or "targets")
    groups = {
        kind: (list(doc.spans[keys[name]]), doc.spans[keys[name]].attrs.get(link_attribute))
        for kind, name, link_attribute in (
            (TARGET, "targets", "opinions"),
            (OPINION, "opinions", "targets"),
            (REQUEST, "requests", ""),
        )
        if keys[name] in doc.spans
    }
    groups.setdefault(TARGET, (list(doc.ents), None))
    labels = []
    for default_kind, (spans, links) in groups.items():
        for span, link in zip(spans, links or [None] * len(spans), strict=True):
            kind, polarity = split_label_name(span.label_)
            offsets = span.start_char, span.end_char
            labels.append(Label(polarity, *offsets, span.text, link or None, kind or default_kind))
    return Entry(
        doc.text,
        labels,
        declared_kinds=frozenset(groups) - {TARGET},
        supports_links=OPINION in groups and groups[OPINION][1] is not None,
        mentions=tuple(doc.spans[key].attrs.get("mentions", ())) if key else (),
    )
