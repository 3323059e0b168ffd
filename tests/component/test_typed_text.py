"""Text as people type it: markup, URLs, Unicode forms and glued punctuation."""

import html

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from support import create_pipeline, describe_targets

from spacy_tbsa.extensions import get_findings
from spacy_tbsa.pipelines import predict_findings

FRAGMENTS = [
    "good",
    "food",
    " ",
    "!",
    ".",
    "<br>",
    "&amp;",
    "&#39;",
    "👍",
    "\u200b",
    "é",
    "好",
    "\n",
]


def list_targets(doc):
    return [(html.unescape(span.text), span.label_) for span in doc.spans["targets"]]


@pytest.mark.parametrize(
    "separator",
    ["!!!", ";", "?", ".", ".<br />", "</p><p>", ".&nbsp;", "😍", ". https://a.com/b?c=1&d=2 "],
)
@pytest.mark.parametrize("verb", ["Hated", "hated"])
def test_a_separator_without_spaces_hides_no_target(bundled, separator, verb):
    text = f"Loved the view{separator}{verb} the bed"
    doc = bundled(text)
    assert doc.text == text
    assert list_targets(doc) == [("view", "positive"), ("bed", "negative")]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("The&nbsp;fan is loud", "The fan is loud"),
        ("The soup wasn&#39;t good", "The soup wasn't good"),
        ("The soup wasn&amp;#x27;t good", "The soup wasn't good"),
        ("The food was ｔｅｒｒｉｂｌｅ", "The food was terrible"),
        ("The soup ｗａｓｎ'ｔ good", "The soup wasn't good"),
        ("The caf&eacute; is <b>lovely</b>", "The café is lovely"),
        ('&lt;a href="x"&gt;Great lens', "Great lens"),
        ("The food was ter\u00adrible", "The food was terrible"),
    ],
)
def test_typed_text_gets_the_result_of_the_clean_text(bundled, typed, clean):
    assert list_targets(bundled(typed)) == list_targets(bundled(clean)) != []
    assert describe_targets(bundled(typed))[0][2] == describe_targets(bundled(clean))[0][2]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_a_doc_holds_the_findings_of_its_unchanged_text(bundled, text):
    doc = bundled(text)
    assert doc.text == text
    assert get_findings(doc) == next(predict_findings(bundled, [text]))


def test_splitting_a_token_keeps_the_other_annotations(bundled):
    words = ["Anna", "loved", "the", "view!!!Hated", "the", "bed", "in", "Rome"]
    annotations = {
        "heads": [1, 1, 3, 1, 5, 5, 5, 6],
        "deps": ["nsubj", "ROOT", "det", "obj", "det", "ROOT", "prep", "pobj"],
        "ents": ["B-PER", "O", "O", "B-X", "O", "O", "O", "B-GPE"],
    }
    doc = Doc(bundled.vocab, words, **annotations)
    doc.spans["mine"] = [Span(doc, 2, 4, "A", span_id="x"), Span(doc, 7, 8, "B")]
    doc.tensor = np.arange(len(words), dtype="float32")[:, None]

    def describe_annotations():
        spans = [*doc.ents, *doc.sents, *doc.spans["mine"]]
        return [(span.text, span.label_, span.id_) for span in spans], doc[-1].head.text

    expected = describe_annotations()
    assert ("view", "positive") in list_targets(bundled(doc))
    assert describe_annotations() == expected
    assert (doc[3].dep_, doc[3].head.text) == ("obj", "loved")
    assert doc.tensor[:, 0].tolist() == [0, 1, 2, *[3] * (len(doc) - 7), 4, 5, 6, 7]


def test_splitting_a_token_keeps_the_sentences_of_a_sentencizer():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("span_tbsa", config={"weights": "fast"})
    doc = nlp("We came. Food!!!terrible food")
    assert len(doc) > 5 and len([*doc.sents]) == 2


def test_without_splitting_a_target_covers_whole_tokens():
    doc = create_pipeline(split_tokens=False)("Loved the view!!!Hated the bed")
    assert len(doc) == 5
    assert [text for text, _ in list_targets(doc)] == ["view!!!Hated", "bed"]


def test_a_long_run_of_symbols_is_one_token(bundled):
    doc = bundled("Great pizza " + "!" * 12_000)
    assert (len(doc), list_targets(doc)) == (3, [("pizza", "positive")])
