"""Drawing a Doc's targets, opinions and requests with displaCy."""

from itertools import pairwise

from spacy import displacy
from spacy.tokens import Doc

from ..errors import TbsaError
from ..model.findings import get_span_keys

COLORS = {
    "positive": "#b5d5fb",
    "neutral": "#d3d8e0",
    "negative": "#fbc6a1",
    "positive opinion": "#e2eefc",
    "neutral opinion": "#eceef2",
    "negative opinion": "#fdeadd",
    "request": "#bfe8da",
}


def show(doc: Doc, *, spans_key: str = "targets", jupyter: bool | None = None) -> str | None:
    """Draw the targets, opinions and requests of `doc`, each with its colour and label.

    Args:
        doc: A Doc that the component has processed. It is not changed.
        spans_key: The component's `spans_key`.
        jupyter: Whether to display the drawing or return its HTML. By default it is displayed
            only in a notebook.
    """
    if not isinstance(doc, Doc):
        raise TbsaError(f"show takes a Doc, not a {type(doc).__name__}. Pass it nlp(text).")
    if spans_key not in doc.spans:
        raise TbsaError(
            f"The Doc has no spans under {spans_key!r}, only {list(doc.spans)}. "
            "Add the span_tbsa component to the pipeline, or pass its spans_key."
        )
    marks = [
        {
            "start": span.start_char,
            "end": span.end_char,
            "start_token": span.start,
            "end_token": span.end,
            "label": f"{span.label_} opinion" if kind == "opinions" else span.label_,
        }
        for kind, key in get_span_keys(spans_key).items()
        for span in doc.spans.get(key, ())
    ]
    marks.sort(key=lambda mark: (mark["start"], -mark["end"]))
    # The entity style keeps the text's spacing, but only the span style can draw overlaps.
    if any(first["end"] > second["start"] for first, second in pairwise(marks)):
        style, content = "span", {"spans": marks, "tokens": [token.text for token in doc]}
    else:
        style, content = "ent", {"ents": marks}
    return displacy.render(
        {"text": doc.text, **content},
        style=style,
        manual=True,
        options={"colors": COLORS},
        jupyter=jupyter,
    )
