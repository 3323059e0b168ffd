"""Opinions and requests in each format that can hold them."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tbsa.corpus.editing import join_records
from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.corpus.records import Opinion, Record, Target
from spacy_tbsa.corpus.writing import write_records
from spacy_tbsa.errors import TbsaError

RECORDS = [
    parse_markup(line, complete=True)
    for line in (
        "😀 The [screen|0|+:sharp|-:dim] is sharp but dim. {Never again|-}. {Add dark mode|r}.",
        "I wish {the [cord|-|were longer] were longer|r}.",
        "Lovely [tea|+|Lovely] and [cake|+|Lovely].",
        "=1+1 is a sum.",
    )
]
FORMATS = {
    "spacy": "a.spacy",
    "prodigy": "a.jsonl",
    "doccano": "a.jsonl",
    "label-studio": "a.json",
    "table": "a.csv",
    "markup": "a.txt",
}
TEXT = "Good tea. Never again."
TEA, GOOD = Target(5, 8, "positive", (0, 4)), Opinion(0, 4, "positive", (5, 8))
NEVER_AGAIN = Opinion(10, 21, "negative")


def read_content(path, *items):
    lines = [item if isinstance(item, str) else json.dumps(item) for item in items]
    path.write_text("\n".join(lines), encoding="utf-8")
    return read_labelled(path, empty="keep")


def write_and_read(directory, records, to):
    path = Path(directory, FORMATS[to])
    write_records(path, records, to=to)
    return read_labelled(path, empty="keep").records


@pytest.mark.parametrize("to", FORMATS)
def test_all_kinds_survive_a_round_trip(tmp_path, to):
    assert write_and_read(tmp_path, RECORDS, to) == RECORDS


@pytest.mark.parametrize("to", FORMATS)
def test_a_file_of_targets_leaves_the_other_kinds_unlabelled(tmp_path, to):
    (record,) = write_and_read(tmp_path, [Record(TEXT, (TEA,))], to)
    assert (record.opinions, record.requests) == (None, None)
    assert record.targets[0].opinion == (None if to in ("doccano", "label-studio") else (0, 4))


@pytest.mark.parametrize("to", ["spacy", "prodigy", "doccano", "label-studio"])
def test_each_text_keeps_its_own_labelled_kinds(tmp_path, to):
    records = [RECORDS[0], Record("Hello", requests=()), Record("Goodbye")]
    assert write_and_read(tmp_path, records, to) == records


def test_a_table_omits_a_kind_that_only_some_texts_have(tmp_path):
    notes = write_records(tmp_path / "a.csv", [RECORDS[0], Record("Hello", opinions=())])
    assert "requests are not written" in str(*notes)
    assert [r.requests for r in read_labelled(tmp_path / "a.csv").records] == [None, None]


def test_triplets_hold_opinions_and_no_requests(tmp_path):
    notes = write_records(tmp_path / "a.txt", RECORDS, to="triplets")
    assert "Requests are not written" in str(*notes)
    expected = [replace(record, requests=None) for record in RECORDS]
    assert read_labelled(tmp_path / "a.txt").records == expected


def test_markup_refuses_a_text_that_it_cannot_represent(tmp_path):
    with pytest.raises(TbsaError, match="line breaks"):
        write_records(tmp_path / "a.txt", [Record("Good\ntea", (TEA,))])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("to", ["spacy", "prodigy", "markup"])
def test_mentions_survive(tmp_path, to):
    records = [Record("Good tea and cake", (TEA,), ((13, 17),)), Record("Hello")]
    assert write_and_read(tmp_path, records, to) == records


@pytest.mark.parametrize(
    ("target_name", "opinion_name", "relation_name"),
    [
        ("positive", "Opinion", "about"),
        ("Aspect Term", "OPINION_POS", "about"),
        ("target", "opinion", "POS"),
    ],
)
@pytest.mark.parametrize("ids", [(1, 2), (2, 1)])
def test_either_span_or_their_relation_may_hold_the_polarity(
    tmp_path, target_name, opinion_name, relation_name, ids
):
    spans = [(5, 8, target_name), (0, 4, opinion_name), (10, 21, "negative opinion")]
    item = {
        "text": TEXT,
        "entities": [
            {"id": number, "start_offset": start, "end_offset": end, "label": name}
            for number, (start, end, name) in enumerate(spans, 1)
        ],
        "relations": [{"from_id": ids[0], "to_id": ids[1], "type": relation_name}],
    }
    expected = Record(TEXT, (TEA,), opinions=(GOOD, NEVER_AGAIN))
    assert read_content(tmp_path / "a.jsonl", item).records == [expected]


def test_opinions_of_an_export_without_relations_are_left_out(tmp_path):
    item = {"text": TEXT, "label": [[5, 8, "pos"], [0, 4, "opinion-pos"]]}
    data = read_content(tmp_path / "a.jsonl", item)
    assert data.records == [Record(TEXT, (Target(5, 8, "positive"),))]
    assert "no relations" in str(*data.notes)


def test_a_script_may_list_each_kind_under_its_own_key(tmp_path):
    item = {
        "text": TEXT,
        "spans": [{"start": 5, "end": 8, "label": "pos"}],
        "opinions": [{"start": 0, "end": 4, "label": "pos", "target": [5, 8]}, [10, 21, "neg"]],
        "requests": [],
    }
    expected = Record(TEXT, (TEA,), opinions=(GOOD, NEVER_AGAIN), requests=())
    assert read_content(tmp_path / "a.jsonl", item).records == [expected]


def test_results_of_analyze_with_two_text_columns(tmp_path):
    cells = f",{TEXT},Add lids"
    data = read_content(
        tmp_path / "a.csv",
        "row,target,start,end,polarity,score,opinion,sentence,kind,language,column,problem,pros,cons",
        f"1,tea,5,8,positive,0.9,Good,Good tea.,target,en,pros,{cells}",
        f"1,,10,21,negative,0.8,Never again,Never again.,opinion,en,pros,{cells}",
        f"1,,0,8,,0.7,Add lids,Add lids,request,en,cons,{cells}",
    )
    assert data.records == [
        Record(TEXT, (TEA,), opinions=(GOOD, NEVER_AGAIN), requests=()),
        Record("Add lids", opinions=(), requests=((0, 8),)),
    ]


def test_a_kind_column_of_the_users_own_is_ignored(tmp_path):
    data = read_content(tmp_path / "a.csv", "text,kind,target,polarity", f"{TEXT},drink,tea,pos")
    assert data.records == [Record(TEXT, (Target(5, 8, "positive"),))]


@st.composite
def generate_word_record(draw):
    word = draw(st.text("abÉ7茶😀\"'\\,", min_size=1, max_size=4))
    polarity, span = draw(st.sampled_from(["positive", "negative", "neutral"])), (0, len(word))
    record = Record(word, opinions=(), requests=draw(st.sampled_from([(), (span,)])))
    labels = [
        {},
        {"targets": (Target(*span, polarity),)},
        {"opinions": (Opinion(*span, polarity),)},
    ]
    return replace(record, **draw(st.sampled_from(labels)))


@pytest.mark.parametrize("to", ["prodigy", "doccano", "label-studio"])
@given(st.lists(generate_word_record(), min_size=1, max_size=6), st.sampled_from(" \n\u2028"))
def test_any_record_survives_a_round_trip(to, parts, separator):
    record = join_records(parts, separator)
    with tempfile.TemporaryDirectory() as directory:
        assert write_and_read(directory, [record], to) == [record]
