import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from result_factory import (
    create_empty,
    create_opinion,
    create_request,
    create_results,
    create_target,
)

from spacy_tbsa import assign_topics
from spacy_tbsa.analysis.dataset import load_dataset
from spacy_tbsa.analysis.report import write_report
from spacy_tbsa.analysis.topics import group_findings

HOTEL = [
    *[create_target("breakfast", opinion="delicious")] * 4,
    *[create_target("staff", opinion="friendly")] * 4,
    *[create_target("price", "negative", "steep")] * 3,
    *[create_target("wifi", "negative", "slow")] * 3,
    create_target("pool", "negative", "cold"),
]


def list_topics(*rows, **options):
    return assign_topics(create_results(*rows), **options)["topic"].tolist()


def test_the_rows_stay_the_same_and_gain_a_topic():
    frame = create_results(create_target(topic="mine"), create_empty(topic="mine")).set_axis([7, 7])
    original = frame.copy()
    actual = assign_topics(frame)
    assert actual["topic"].fillna("missing").tolist() == ["sound", "missing"]
    restored = actual.drop(columns="topic").rename(columns={"topic_input": "topic"})
    pd.testing.assert_frame_equal(restored, original)
    pd.testing.assert_frame_equal(frame, original)


def test_related_targets_share_a_topic_that_the_commonest_names():
    related = [create_target(target) for target in ("breakfast buffet", "employees", "cost")]
    assert list_topics(*related, *HOTEL)[:3] == ["breakfast", "staff", "price"]


def test_opinions_without_a_target_or_on_the_product_go_by_what_they_say():
    topics = list_topics(
        create_opinion("Overpriced"),
        create_target("app", "negative", "keeps crashing"),
        *[create_opinion("crashes")] * 2,
        create_target("app", "positive", "really great"),
        create_opinion("Never again"),
        create_opinion("👎"),
        create_target("product", "negative", "terrible"),
        create_target("price", "negative", "steep"),
    )
    assert topics == ["price", *["crashes"] * 3, *["overall"] * 4, "price"]


def test_the_sentences_tell_the_product_from_its_parts():
    praise = [create_target("kettle", opinion="love", sentence="I love this kettle.")] * 3
    brand = [create_target("Brewly", opinion="love", sentence="We love Brewly.")] * 5
    parts = [create_target("app"), *[create_target("Lid", sentence="Very great Lid.")] * 9]
    assert list_topics(*praise, *brand, *parts) == [*["overall"] * 8, "app", *["lid"] * 9]


@pytest.mark.parametrize(
    ("language", "word"),
    [
        ("de", "Frühstück"),
        ("de", "Frühstücksbuffet"),
        ("es", "desayuno"),
        ("fr", "petit-déjeuner"),
        ("it", "colazione"),
        ("pt", "café da manhã"),
        ("nl", "ontbijt"),
        ("pl", "śniadania"),
        ("ru", "завтраки"),
        ("tr", "kahvaltı"),
        ("hi", "नाश्ता"),
        ("zh", "酒店早餐"),
        ("ja", "朝食"),
    ],
)
def test_topics_join_across_languages(language, word):
    assert list_topics(create_target(word, language=language), *HOTEL)[0] == "breakfast"


def test_like_wordings_merge_within_a_topic_and_a_label():
    frame = create_results(
        *map(create_opinion, ["crashes", "crashes", "keeps crashing", "Crashed", "force closes"]),
        *map(create_request, ["add dark mode", "add dark mode", "add a dark theme"]),
        create_request("add a search bar"),
        *(create_target("battery", "negative", words) for words in ("awful", "bad", "drains")),
    )
    wordings = group_findings(load_dataset(frame).findings).findings["wording"].tolist()
    assert wordings == [
        *["crashes"] * 5,
        *["add dark mode"] * 3,
        "add a search bar",
        *["(in general)"] * 2,
        "drains",
    ]


def test_a_defined_topic_takes_similar_findings_and_the_rest_are_discovered():
    rows = [create_target("internet"), create_opinion("too expensive"), *HOTEL]
    topics = list_topics(*rows, topics={"Money": ["cost", "prices"], "IT": "wifi"})
    assert topics[:2] == ["IT", "Money"]
    assert set(topics) == {"Money", "IT", "breakfast", "staff", "pool"}


def test_aliases_are_topics_even_for_the_product():
    rows = [create_target("apps"), create_target("pool")]
    assert list_topics(*rows, aliases={"software": "app"}) == ["software", "pool"]


@pytest.fixture
def topics_path(tmp_path):
    path = tmp_path / "topics.txt"
    write_report(create_results(*HOTEL), tmp_path / "report.html", topics_output=path)
    return path


def test_the_topics_file_gives_a_later_export_the_same_topics(topics_path):
    assert list_topics(*HOTEL, topics=topics_path) == list_topics(*HOTEL)
    later = [*[create_target("prices")] * 9, create_target("internet"), create_target("parking")]
    assert list_topics(*later, topics=topics_path) == [*["price"] * 9, "wifi", "other"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_edited_topics_file_renames_merges_and_reopens_discovery(topics_path, encoding):
    text = topics_path.read_text("utf8").replace("breakfast:", "Café:").replace("other:\n", "")
    text = text.replace("wifi:", "Facilities:").replace("pool:", "facilities :")
    topics_path.write_text(text, encoding, newline="\r\n")
    rows = map(create_target, ["breakfast", "wifi", "pool", "parking"])
    assert list_topics(*rows, topics=topics_path) == ["Café", "Facilities", "Facilities", "parking"]


WORDS = st.sampled_from(
    ["app", "price", "Cost", "great", "crash", "other", "overall", "GPS", "早餐"]
)
PHRASES = st.lists(WORDS | st.text('a:,;#" -😀', min_size=1, max_size=3), min_size=1, max_size=2)
FINDINGS = st.builds(
    create_target, PHRASES.map(" ".join), opinion=PHRASES.map(" ".join)
) | st.builds(create_opinion, PHRASES.map(" ".join))


@settings(max_examples=15)
@given(st.lists(FINDINGS, min_size=1, max_size=12))
def test_topics_depend_neither_on_row_order_nor_on_reading_them_from_their_file(
    tmp_path_factory, rows
):
    directory = tmp_path_factory.mktemp("topics")
    expected = list_topics(*rows)
    assert list_topics(*reversed(rows)) == expected[::-1]
    write_report(create_results(*rows), directory / "a.html", topics_output=directory / "a.txt")
    assert list_topics(*rows, topics=directory / "a.txt") == expected
