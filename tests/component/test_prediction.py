from itertools import pairwise
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span
from support import REVIEW, create_pipeline, describe_targets, get_targets

from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.model.windows import Windows
from spacy_tbsa.model.words import Words

WORDS = [*REVIEW.split(), ".", "!", "\n", "  ", "\t", "😍", "\u200b", "didn’t", "x" * 300]
texts = st.lists(st.sampled_from(WORDS), max_size=200).map(" ".join)


def test_the_papers_example(bundled):
    doc = bundled("The hard drive still works well but the left mouse button is broken")
    drive, button = doc.spans["targets"]
    assert (drive.text, drive.label_, drive._.polarity) == ("hard drive", "positive", "positive")
    assert (button.text, button._.polarity) == ("left mouse button", "negative")
    assert "well" in drive._.opinion.text
    assert "broken" in button._.opinion.text
    assert 0.3 < button._.score <= 1


def test_other_spans_have_no_values(bundled):
    doc = bundled(REVIEW)
    assert (doc[1:2]._.polarity, doc[1:2]._.score, doc[1:2]._.opinion) == (None, None, None)


@pytest.mark.parametrize(
    ("text", "words", "polarity"),
    [
        ("🔥🔥 The pizza was amazing 😍", "pizza", "positive"),
        ("We arrived at noon. " * 300 + "The waiter was rude.", "waiter", "negative"),
        ("and then " * 600 + "the screen is gorgeous", "screen", "positive"),
        ("ab" * 3000 + " . The keyboard is great.", "keyboard", "positive"),
    ],
    ids=["emoji", "many sentences", "no sentence ends", "huge token"],
)
def test_offsets_slice_the_unchanged_text_to_its_end(bundled, text, words, polarity):
    doc = bundled(text)
    assert doc.text == text
    start, end, found = get_targets(doc)[-1]
    assert (text[start:end], found) == (words, polarity)


@pytest.mark.parametrize("weights", ["default", "fast"])
def test_a_curly_quote_shifts_no_offset(weights):
    text = "I didn’t expect much, but the chef's risotto is superb."
    # The two fair boundaries share the probability, which leaves each near the default cut-off.
    doc = create_pipeline(weights, threshold=0.2)(text)
    assert doc.text == text
    assert get_targets(doc)[-1] in [(30, 44, "positive"), (37, 44, "positive")]


@pytest.mark.parametrize("blank", ["", " ", "\n"])
def test_blank_text_gets_an_empty_group(bundled, blank):
    assert get_targets(bundled(blank)) == []
    docs = list(bundled.pipe([REVIEW, REVIEW, blank, "The soup was awful."]))
    assert [len(get_targets(doc)) for doc in docs] == [2, 2, 0, 1]


@given(st.lists(texts, min_size=1, max_size=3))
def test_targets_are_ordered_apart_and_trimmed(bundled, batch):
    for doc in bundled.pipe(batch):
        spans = doc.spans["targets"]
        assert all(a.end <= b.start for a, b in pairwise(spans))
        for span in spans:
            assert span.text == span.text.strip()
            opinion = span._.opinion
            assert opinion is None or opinion.end <= span.start or opinion.start >= span.end


@given(st.lists(texts, min_size=1, max_size=3), st.sampled_from([8, 64]))
def test_each_token_belongs_to_one_window(bundled, batch, size):
    windows = Windows(Words.from_docs([bundled.make_doc(text) for text in batch]), size)
    owned = [
        t for a, b in zip(windows.own_start, windows.own_end, strict=True) for t in range(a, b)
    ]
    assert owned == list(range(len(windows.words)))
    assert (windows.end - windows.start <= size).all()
    assert ((windows.start <= windows.own_start) & (windows.own_end <= windows.end)).all()
    assert (
        windows.words.find_texts(windows.start) == windows.words.find_texts(windows.end - 1)
    ).all()


@pytest.mark.parametrize("weights", ["default", "fast"])
@pytest.mark.parametrize(("precision", "allowed"), [("float32", 0), ("int8", 1)])
def test_a_text_gets_the_same_targets_alone_as_in_a_batch(weights, precision, allowed):
    lines = (Path(__file__).parents[2] / "corpus/sentences/apps.txt").read_text("utf8").split("\n")
    batch = [parse_markup(line).text for line in lines[:200]]
    batch.append(" ".join(batch[:50]))
    nlp = create_pipeline(weights, precision=precision)
    together = [get_targets(doc) for doc in nlp.pipe(batch)]
    assert together == [get_targets(doc) for doc in nlp.pipe(batch)]
    differing = [
        t for t, found in zip(batch, together, strict=True) if get_targets(nlp(t)) != found
    ]
    assert len(differing) <= allowed


def test_inside_en_core_web_sm_nothing_else_changes():
    nlp = pytest.importorskip("en_core_web_sm").load()
    text = "Anna from London said hello. " * 20 + REVIEW
    before = nlp(text).to_json()
    nlp.add_pipe("span_tbsa", config={"weights": "fast"})
    doc = nlp(text)
    assert describe_targets(doc) == describe_targets(create_pipeline()(text))
    doc.spans.clear()
    assert doc.to_json() == before


def test_two_components_keep_their_own_values():
    nlp = create_pipeline("default")
    nlp.add_pipe("span_tbsa", name="second", config={"weights": "fast", "spans_key": "quick"})
    doc = nlp(REVIEW)
    assert describe_targets(doc) == describe_targets(create_pipeline("default")(REVIEW))
    assert describe_targets(doc, "quick") == describe_targets(create_pipeline()(REVIEW))


def test_values_survive_docbin_and_joining(bundled):
    doc = bundled(REVIEW)

    def reload_doc(**settings):
        data = DocBin(docs=[doc], **settings).to_bytes()
        return next(DocBin(**settings).from_bytes(data).get_docs(spacy.blank("en").vocab))

    assert get_targets(reload_doc()) == get_targets(doc)
    assert describe_targets(reload_doc(store_user_data=True)) == describe_targets(doc)
    assert describe_targets(Doc.from_docs([doc, bundled(REVIEW)])) == describe_targets(doc) * 2


def test_displacy_renders_the_targets(bundled):
    page = spacy.displacy.render(bundled(REVIEW), style="span", options={"spans_key": "targets"})
    assert "positive" in page
    assert "negative" in page


def test_given_spans_are_labelled_and_left_as_they_are():
    nlp = create_pipeline("default", given="ents")
    doc = nlp.make_doc("We flew to Lisbon on Monday. I love Acme, but Globex is terrible.")
    doc.ents = [Span(doc, 3, 4, "GPE"), Span(doc, 9, 10, "ORG"), Span(doc, 12, 13, "ORG")]
    assert [found[:2] for found in describe_targets(nlp(doc))] == [
        ("Lisbon", "neutral"),
        ("Acme", "positive"),
        ("Globex", "negative"),
    ]
    assert [entity.label_ for entity in doc.ents] == ["GPE", "ORG", "ORG"]


def test_given_spans_may_overlap_and_be_of_any_length():
    nlp = create_pipeline(given="mine")
    doc = nlp.make_doc(" ".join([REVIEW] * 30))
    doc.spans["mine"] = [doc[5:250], doc[0:2], doc[1:2], doc[1:2]]
    found = nlp(doc).spans["targets"]
    assert [(span.start, span.end) for span in found] == [(0, 2), (1, 2), (1, 2), (5, 250)]
    with pytest.raises(ValueError, match="span keys are"):
        nlp(REVIEW)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"weights": "huge"}, "'huge'"),
        ({"threshold": 1.5}, "1.5"),
        ({"given": "targets"}, "overwrite"),
        ({"model": {"@architectures": "spacy_tbsa.BiLSTM.v1"}}, "set `weights` to None"),
    ],
)
def test_bad_settings_are_named(config, message):
    with pytest.raises(ValueError, match=message):
        create_pipeline(**config)


def test_english_weights_refuse_another_language():
    with pytest.raises(ValueError, match=r"'en'.*'de'"):
        spacy.blank("de").add_pipe("span_tbsa", config={"weights": "default"})
    other = spacy.blank("de").add_pipe("span_tbsa", config={"weights": None})
    with pytest.raises(ValueError, match=r"'en'.*'de'"):
        other.from_bytes(create_pipeline().get_pipe("span_tbsa").to_bytes())
