"""A label file means what its tool means by it."""

import json

import pytest

from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.errors import TbsaError

TEXT = "Good tea but stale cake"
TEA = {"start": 5, "end": 8, "text": "tea"}
CAKE = {"start": 19, "end": 23, "text": "cake"}


@pytest.fixture
def read_targets(tmp_path):
    """Return (start, words, polarity) triples for each text of a file."""

    def read_content(content, name="labels.jsonl"):
        path = tmp_path / name
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return [
            [(t.start, record.text[t.start : t.end], t.polarity) for t in record.targets]
            for record in read_labelled(path).records
        ]

    return read_content


def create_task(*results, text=TEXT):
    return {"data": {"text": text}, "annotations": [{"result": list(results)}]}


def create_result(tag, names, region=TEA):
    return {"id": "a", "type": tag, "value": region | {tag: names}}


@pytest.mark.parametrize(
    "results",
    [
        [create_result("taxonomy", [["Drinks", "Positive"]])],
        [create_result("labels", ["Aspect"]), create_result("choices", ["Positive"])],
        [create_result("labels", ["Drinks"]), create_result("taxonomy", [["Positive"]])],
        [
            create_result("labels", ["Positive"]),
            create_result("choices", ["Negative"], {}) | {"id": "b"},
        ],
    ],
    ids=["taxonomy", "per-region choices", "category", "whole-text choice"],
)
def test_label_studio_control_tags(read_targets, results):
    assert read_targets(create_task(*results)) == [[(5, "tea", "positive")]]


def test_label_studio_html_is_located_by_its_words(read_targets):
    region = {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]", "text": "tea"}
    region |= {"startOffset": 5, "endOffset": 8, "globalOffsets": {"start": 5, "end": 8}}
    task = create_task(create_result("hypertextlabels", ["pos"], region), text="<p>Good tea</p>")
    assert read_targets(task) == [[(8, "tea", "positive")]]


def test_label_studio_ground_truth_overrides_other_annotations(read_targets):
    task = create_task(create_result("labels", ["neg"]))
    task["annotations"].append({"result": [create_result("labels", ["pos"])], "ground_truth": True})
    assert read_targets(task) == [[(5, "tea", "positive")]]


@pytest.mark.parametrize(
    "text", ["https://example.com/1.txt", "s3://bucket/1.txt", "/data/upload/1/my review.txt"]
)
def test_label_studio_text_that_is_a_url_is_refused(read_targets, text):
    task = create_task(create_result("labels", ["pos"], {"start": 1, "end": 5}), text=text)
    with pytest.raises(TbsaError, match="is a URL"):
        read_targets(task)


def test_label_studio_text_classification_is_refused(read_targets):
    with pytest.raises(TbsaError, match="whole text is labelled 'Positive'"):
        read_targets(create_task(create_result("choices", ["Positive"], {})))


@pytest.mark.parametrize("offsets", [(17, 20), (15, 18)], ids=["two characters", "one character"])
def test_doccano_offsets_after_crlf(read_targets, offsets):
    item = {"text": "Hi.\r\nOh.\r\nA nice tea is it", "label": [[*offsets, "pos"]]}
    assert read_targets(item) == [[(17, "tea", "positive")]]


def test_doccano_offsets_that_fit_both_ways_are_reported(read_targets):
    with pytest.raises(TbsaError, match=r"'很' if CRLF .* '好' if as one"):
        read_targets({"text": "你好\r\n茶很好喝", "label": [[5, 6, "pos"]]})


@pytest.mark.parametrize(
    "labels",
    [
        {"entities": [[2, 3, "pos"]]},
        {"entities": [{"start": 2, "end": 3, "label": "pos"}]},
        {"label": [[3, 4, "pos"]]},
        {"entities": [{"start_offset": 3, "end_offset": 4, "label": "pos"}]},
    ],
)
def test_scripts_count_characters_and_doccano_counts_utf16(read_targets, labels):
    assert read_targets({"text": "😀好茶很香", **labels}) == [[(2, "茶", "positive")]]


def test_prodigy_rejected_span_is_left_out(read_targets):
    spans = [
        TEA | {"label": "pos", "answer": "accept"},
        CAKE | {"label": "pos", "answer": "reject"},
    ]
    item = {"text": TEXT, "spans": spans, "answer": "accept"}
    assert read_targets(item) == [[(5, "tea", "positive")]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"spans": [TEA | {"label": "neg", "answer": "reject"}]}, "rejected: 1"),
        ({"spans": [TEA | {"label": "pos"}], "_view_id": "ner"}, "does not label every span"),
        ({"label": "positive", "_view_id": "classification"}, "does not label every span"),
    ],
)
def test_prodigy_binary_decision_is_not_a_labelled_text(read_targets, fields, message):
    with pytest.raises(TbsaError, match=message):
        read_targets({"text": TEXT, "answer": "accept", **fields})


def test_setfit_ordinal_counts_substrings(read_targets):
    text = "Good steak and good tea but cold tea"
    rows = f"text,span,label,ordinal\n{text},tea,positive,1\n{text},tea,negative,2\n"
    assert read_targets(rows, "a.csv") == [[(20, "tea", "positive"), (33, "tea", "negative")]]
    with pytest.raises(TbsaError, match="no occurrence with ordinal 3"):
        read_targets(rows.replace(",2", ",3"), "a.csv")


@pytest.mark.parametrize(
    "endings",
    [("🙂", "😡"), (":)", ":("), ("+1", "-1"), ("4.5/5", "45/5"), ("ok!", "ok?"), ("कि", "को")],
)
def test_sheet_rows_that_differ_in_a_symbol_are_two_texts(read_targets, endings):
    rows = "text,target,polarity\nBed {},Bed,pos\nBed {},Bed,neg\n".format(*endings)
    assert read_targets(rows, "a.csv") == [[(0, "Bed", "positive")], [(0, "Bed", "negative")]]


def test_a_typed_target_matches_a_text_with_decomposed_accents(read_targets):
    rows = "text,target,polarity\nGood cafe\u0301 here,caf\u00e9,pos\n"
    assert read_targets(rows, "a.csv") == [[(5, "cafe\u0301", "positive")]]
