"""Records as spaCy Docs and DocBin files. `model.gold` describes the span groups' `attrs`."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span, SpanGroup

from ..files import write_file_atomically
from ..model.findings import REQUEST_LABEL, get_span_keys
from .labels import merge_targets
from .records import Record


def create_doc(nlp: Language, record: Record, *, key: str = "targets", source: str = "") -> Doc:
    """Return a reference Doc on which every label of `record` keeps its exact offsets.

    Args:
        nlp: The pipeline whose tokenizer and vocabulary to use.
        record: The labelled text. A kind that is not labelled gets no span group.
        key: The component's `spans_key`.
        source: The name of the labelled set, for the architecture's `sources` setting.
    """
    targets = merge_targets(record)
    groups: dict[str, tuple[list[tuple[int, int, str]], dict[str, Any]]] = {
        "targets": (
            [(target.start, target.end, target.polarity) for target in targets],
            {
                "opinions": [target.opinion for target in targets],
                "mentions": list(record.mentions),
                "source": source,
            },
        )
    }
    if record.opinions is not None:
        groups["opinions"] = (
            [(opinion.start, opinion.end, opinion.polarity) for opinion in record.opinions],
            {"targets": [opinion.target or [] for opinion in record.opinions]},
        )
    if record.requests is not None:
        groups["requests"] = ([(start, end, REQUEST_LABEL) for start, end in record.requests], {})
    if record.words is not None:
        # Unknown spaces make spaCy's corpus reader keep these tokens.
        doc = Doc(nlp.vocab, words=list(record.words))
    else:
        boundaries = {offset for labels, _ in groups.values() for s in labels for offset in s[:2]}
        doc = _split_tokens(nlp.make_doc(record.text), boundaries)
    keys = get_span_keys(key)
    for kind, (labels, attrs) in groups.items():
        spans = [cast(Span, doc.char_span(*label, alignment_mode="expand")) for label in labels]
        doc.spans[keys[kind]] = SpanGroup(doc, name=keys[kind], spans=spans, attrs=attrs)
    return doc


def write_docs(path: Path, docs: Iterable[Doc]) -> None:
    """Write `docs` to a DocBin at `path`, atomically."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_file_atomically(path) as temporary_path:
        DocBin(attrs=["ORTH"], docs=docs).to_disk(temporary_path)


def _split_tokens(doc: Doc, boundaries: set[int]) -> Doc:
    words, spaces = [], []
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        cuts = [0, *(i - start for i in range(start + 1, end) if i in boundaries), len(token)]
        words += [token.text[a:b] for a, b in pairwise(cuts)]
        spaces += [False] * (len(cuts) - 2) + [bool(token.whitespace_)]
    return doc if len(words) == len(doc) else Doc(doc.vocab, words=words, spaces=spaces)
