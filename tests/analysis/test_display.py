import pytest
import spacy
from spacy.tokens import Span

from spacy_tbsa import show
from spacy_tbsa.analysis.display import COLORS
from spacy_tbsa.errors import TbsaError


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


def create_doc(nlp, text, *spans, key="targets"):
    doc = nlp(text)
    doc.spans[key] = [Span(doc, *span) for span in spans]
    return doc


def test_each_polarity_has_its_label_and_its_own_colour(nlp):
    polarities = ["positive", "neutral", "negative"]
    pages = [show(create_doc(nlp, "The app, really.", (1, 2, name))) for name in polarities]
    assert all(name in page for name, page in zip(polarities, pages, strict=True))
    assert len({page.split("background: ")[1][:7] for page in pages}) == 3
    assert ", really." in pages[0]


@pytest.mark.parametrize(
    "spans", [[], [(0, 4, "positive")], [(0, 4, "positive"), (2, 8, "negative")]]
)
def test_text_is_escaped_also_where_targets_overlap(nlp, spans):
    page = show(create_doc(nlp, "x<i>y a<i>b & c<i>d e<i>f g h i", *spans))
    assert "<i>" not in page
    assert "&amp;" in page
    assert all(label in page for *_, label in spans)


def test_another_key_and_the_doc_is_unchanged(nlp):
    doc = create_doc(nlp, "Good app", (1, 2, "positive"), key="aspects")
    assert "positive" in show(doc, spans_key="aspects")
    assert not doc.ents
    with pytest.raises(TbsaError, match="aspects"):
        show(doc)


@pytest.mark.parametrize("request_start", [5, 7])
def test_opinions_and_requests_are_drawn_with_or_without_overlap(nlp, request_start):
    doc = create_doc(nlp, "Nice lamp. I wish the cord were longer", (1, 2, "positive"))
    doc.spans["targets"].append(Span(doc, 6, 7, "negative"))
    doc.spans["opinions"] = [Span(doc, 0, 1, "positive")]
    doc.spans["requests"] = [Span(doc, request_start, 9, "request")]
    page = show(doc)
    for label in ("positive opinion", "request", "negative"):
        assert label in page
        assert COLORS[label] in page


def test_a_string_is_refused():
    with pytest.raises(TbsaError, match=r"nlp\(text\)"):
        show("Good app")
