"""Opinions and requests: predicted, linked, trained and scored."""

from itertools import pairwise

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from support import BILSTM, create_examples, create_pipeline, read_corpus_lines, train_pipeline

from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.extensions import get_findings
from spacy_tbsa.model.optimizer import build_optimizer
from spacy_tbsa.pretrained import MULTILINGUAL_LANGUAGES

REVIEW = "The screen is sharp. Keeps crashing, though. Please add a dark mode."
LINES = [
    "The [screen|0|+:sharp|-:dim] is sharp but dim. {Never again|-}.",
    "Please {add a dark mode|r}. The [screen|+|sharp] is sharp.",
    "{Lovely|+}, but {add a screen|r} please.",
]
SENTENCES = [parse_markup(line).text for line in read_corpus_lines("complete/requests.txt")[:60]]


def test_each_kind_is_found_and_linked(bundled):
    doc = bundled(REVIEW)
    [screen], (sharp, crashing), [request] = doc.spans.values()
    assert (screen.text, screen._.opinion, screen._.target) == ("screen", sharp, None)
    assert (sharp.text, sharp._.polarity, sharp._.target) == ("sharp", "positive", screen)
    assert (crashing._.polarity, crashing._.target, crashing._.opinion) == ("negative", None, None)
    assert (request.text, request.label_, request._.polarity) == (
        "add a dark mode",
        "request",
        None,
    )
    assert all(0.3 < span._.score <= 1 for span in (screen, sharp, crashing, request))


@given(st.lists(st.sampled_from(SENTENCES), max_size=12).map(" ".join))
def test_groups_are_ordered_and_links_stay_inside_them(bundled, text):
    doc = bundled(text)
    for group in doc.spans.values():
        assert all(first.end <= second.start for first, second in pairwise(group))
    for opinion in doc.spans["opinions"]:
        assert opinion._.target is None or opinion._.target in list(doc.spans["targets"])


def test_links_survive_a_docbin_and_joining(bundled):
    doc = bundled(REVIEW)
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [loaded] = DocBin(store_user_data=True).from_bytes(data).get_docs(bundled.vocab)
    assert get_findings(loaded) == get_findings(doc)
    joined = Doc.from_docs([doc, bundled(REVIEW)])
    assert joined.spans["opinions"][2]._.target == joined.spans["targets"][1]


def test_all_heads_overfit_under_any_key_and_are_scored(tmp_path):
    model = {"@architectures": "spacy_tbsa.SpanModel.v2", "tok2vec": BILSTM}
    nlp = create_pipeline(None, model={**model, "consistency_weight": 0.1}, spans_key="x")
    examples = create_examples(nlp, LINES * 2, key="x")
    train_pipeline(nlp, examples, steps=100, optimizer=build_optimizer(0.01)).to_disk(tmp_path)
    scores = spacy.load(tmp_path).evaluate(examples)
    assert [scores[f"spans_{key}_f"] for key in ("x", "x_opinions", "x_requests")] == [1, 1, 1]
    doc = nlp(examples[0].text)
    assert [str(opinion._.target) for opinion in doc.spans["x_opinions"]] == ["screen"] * 2 + [
        "None"
    ]


def test_training_on_targets_alone_keeps_the_other_heads():
    nlp = create_pipeline()
    test = create_examples(nlp, [s for s in read_corpus_lines("complete/requests.txt") if "{" in s])
    before, optimizer = nlp.evaluate(test), build_optimizer(0.002)
    for batch in spacy.util.minibatch(read_corpus_lines("sentences/finance.txt"), 5):
        nlp.update(create_examples(nlp, batch), sgd=optimizer)
    after = nlp.evaluate(test)
    assert after["spans_opinions_f"] > before["spans_opinions_f"] - 0.1
    assert after["spans_requests_f"] > before["spans_requests_f"] - 0.1


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "La paella estaba riquísima, pero el camarero fue antipático.", "paella camarero"),
        ("de", "Das Frühstück war lecker, aber das Zimmer war schmutzig.", "Frühstück Zimmer"),
        ("zh", "饺子很好吃，但是服务太差了。", "饺子 服务"),
        ("xx", "ラーメンは美味しかったけど、店員は失礼でした。", "ラーメン 店員"),
    ],
)
def test_a_supported_language_needs_no_setting(language, text, expected):
    nlp = spacy.blank(language)
    assert nlp.add_pipe("span_tbsa").languages == MULTILINGUAL_LANGUAGES
    doc = nlp(text)
    targets = [(span.text, span.label_) for span in doc.spans["targets"]]
    assert targets == [*zip(expected.split(), ["positive", "negative"], strict=True)]


def test_an_unsupported_language_is_refused():
    with pytest.raises(ValueError, match="'sv'"):
        spacy.blank("sv").add_pipe("span_tbsa")
