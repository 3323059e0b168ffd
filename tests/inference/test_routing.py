"""Sending each text to the model for its language."""

import pytest

import spacy_tbsa
from spacy_tbsa.inference import language
from spacy_tbsa.inference.routing import route_texts
from spacy_tbsa.pipelines import load_pipeline

ENGLISH = [
    "Great app",
    "Love it 😍",
    "Keeps crashing.",
    "I didn’t like the battery",
    "SLOW SERVICE",
]
FOREIGN = {
    "es": "La comida estaba deliciosa pero el servicio lento.",
    "fr": "La chambre était propre mais le lit trop dur.",
    "de": "Das Essen war sehr lecker, aber der Service war leider langsam.",
    "it": "Il cibo era ottimo ma il servizio lento.",
    "pt": "A comida é muito boa mas o atendimento não.",
    "nl": "Het eten was heerlijk maar de bediening traag.",
    "pl": "Jedzenie było pyszne, ale obsługa wolna.",
    "ru": "Еда вкусная, но обслуживание медленное.",
    "tr": "Yemekler çok güzeldi ama servis yavaştı.",
    "hi": "फोन अच्छा है लेकिन बैटरी खराब है।",
    "zh": "这家餐厅的菜很好吃，但是服务很差。",
    "ja": "料理は美味しかったが、接客が悪かった。",
}
SHORT = ["Muy bueno!", "Lekker eten", "Tolle App", "很好 app", "Ужасно"]


def test_plain_english_needs_neither_the_identifier_nor_another_model(monkeypatch):
    monkeypatch.delattr(language, "_load_identifier")
    assert {route[:2] for route in route_texts(ENGLISH, "default")} == {("default", "en")}


@pytest.mark.parametrize("model", ["default", "fast"])
def test_a_mixed_table_keeps_its_order_and_names_each_language(mock_models, model):
    texts = [text for foreign in FOREIGN.values() for text in (foreign, ENGLISH[0])]
    results = spacy_tbsa.analyze(texts, model)
    assert results["text"].tolist() == texts
    assert results["language"].tolist() == [code for other in FOREIGN for code in (other, "en")]
    assert mock_models == {"multilingual": texts[::2], model: texts[1::2]}


def test_a_short_text_never_gets_the_english_model():
    texts = [*SHORT, "De steak was perfect", "Bad war super"]
    assert {route.model for route in route_texts(texts, "default")} == {"multilingual"}


def test_only_an_unsupported_language_is_marked():
    texts = ["Aplikasi ini bagus sekali dan mudah digunakan", "좋아요", "🔥🔥🔥", "!" * 12_000, " "]
    problems = [route.problem for route in route_texts(texts, "default")]
    assert problems == ["other language: id", "other language: ko", None, None, None]


def test_a_pipeline_reads_only_its_own_languages():
    nlp = load_pipeline("fast")
    english = [*ENGLISH, "Ujala files IPO papers with Sebi"]
    assert {route.model for route in route_texts(english, nlp)} == {nlp}
    assert {route.model for route in route_texts(SHORT, nlp)} == {None}
    assert route_texts([FOREIGN["de"]], nlp)[0].problem == "other language: de"


@pytest.mark.parametrize(
    "text",
    [
        "(Translated by Google) The pizza was delicious.\n\n(Original)\nLa pizza estaba rica.",
        "La pizza estaba rica.\n\n(Translated by Google)\nThe pizza was delicious.",
        "(Translated by Google) The pizza was delicious. (Original) 피자가 맛있었어요.",
        "(Traducido por Google) La pizza estaba rica. (Original) The pizza was delicious.",
    ],
)
def test_a_translated_review_is_read_once(mock_models, text):
    (row,) = spacy_tbsa.analyze(text, "fast").itertuples()
    assert text[row.start : row.end] == row.target == "pizza"
    assert "Google" not in row.sentence
