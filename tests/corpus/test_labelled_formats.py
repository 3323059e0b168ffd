"""Every format gives the same records."""

import json

import pytest
import spacy
import xlsxwriter
from spacy.tokens import DocBin

from spacy_tbsa.corpus.reading import read_labelled
from spacy_tbsa.corpus.records import Record, Target
from spacy_tbsa.corpus.research_formats import read_semeval

TEXT = "Good tea but stale cake"
RECORD = Record(TEXT, (Target(5, 8, "positive"), Target(19, 23, "negative")))
VALUES = [
    {"start": 5, "end": 8, "text": "tea", "labels": ["Positive"]},
    {"start": 19, "end": 23, "text": "cake", "labels": ["NEG"]},
]
RESULT = [{"type": "labels", "value": value} for value in VALUES]


def create_spans(start="start", end="end"):
    return [{start: v["start"], end: v["end"], "label": v["labels"][0]} for v in VALUES]


FILES = {
    "prodigy.jsonl": {"text": TEXT, "spans": create_spans(), "answer": "accept"},
    "doccano.jsonl": {"id": 1, "text": TEXT, "label": [[5, 8, "POS"], [19, 23, "neg"]]},
    "doccano_old.jsonl": {"id": 1, "data": TEXT, "labels": [[5, 8, "+"], [19, 23, "-"]]},
    "relations.jsonl": {"text": TEXT, "entities": create_spans("start_offset", "end_offset")},
    "studio.json": [{"data": {"body": TEXT}, "annotations": [{"result": RESULT}]}],
    "studio_min.json": [{"text": TEXT, "id": 1, "marks": VALUES, "annotation_id": 1}],
    "studio.csv": 'id,text,label\n1,{},"{}"\n'.format(TEXT, json.dumps(VALUES).replace('"', '""')),
    "flat.jsonl": "\n".join(
        json.dumps({"text": TEXT, "target": v["text"], "polarity": v["labels"][0]}) for v in VALUES
    ),
    "flat.json": [{"text": TEXT, "target": v["text"], "polarity": v["labels"][0]} for v in VALUES],
    "spacy_pairs.json": [[TEXT, {"entities": [[5, 8, "POS"], [19, 23, "NEG"]]}]],
    "doc_to_json.jsonl": {"text": TEXT, "ents": [], "spans": {"targets": create_spans()}},
    "setfit.csv": f"text,span,label,ordinal\n{TEXT},tea,positive,0\n{TEXT},cake,negative,0\n",
    "category.csv": f"text,term,label,sentiment\n{TEXT},tea,drink,pos\n{TEXT},cake,food,neg\n",
    "2014.xml": f"""<sentences><sentence id="1"><text>{TEXT}</text><aspectTerms>
        <aspectTerm term="tea" polarity="positive" from="5" to="8"/>
        <aspectTerm term="cake" polarity="negative" from="19" to="23"/>
        </aspectTerms></sentence></sentences>""",
    "2016.xml": f"""<Reviews><Review><sentences><sentence id="1:0"><text>{TEXT}</text><Opinions>
        <Opinion target="NULL" polarity="negative" from="0" to="0"/>
        <Opinion target="tea" polarity="positive" from="5" to="8"/>
        <Opinion target="tea" polarity="positive" from="5" to="8"/>
        <Opinion target="cakes" polarity="negative" from="19" to="23"/>
        </Opinions></sentence></sentences></Review></Reviews>""",
    "tagged.txt": f"{TEXT}####Good=O tea=T-POS but=O stale=O cake=T-NEG\n",
    "triplets.txt": f"{TEXT}####[([1], [-1], 'POS'), ([4], [-1], 'NEG')]\n",
    "markup.txt": "Good [tea|+] but stale [cake|-]\r\n",
    "rows.csv": f"text,target,polarity\n{TEXT},tea,positive\n{TEXT},cake,negative\n",
    "typed.csv": f"Labels;;\nSentence;Aspect Term;Sentiment\n{TEXT};Tea ;1\n;;\n;cake;-1\n",
    "offsets.tsv": f"text\ttarget\tlabel\tfrom\tto\n{TEXT}\ttea\tpos\t5\t8\n\t\tneg\t19.0\t23.0\n",
    "retyped.csv": f"text,target,label,start\n{TEXT},tea,pos.,5\n{TEXT.lower()}.,cake,neg,n/a\n",
    "dicts.csv": f"No.,Title,Decisions\n1,{TEXT},\"{{'tea': 'positive', 'cake': 'negative'}}\"\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_record(tmp_path, name, encoding):
    content = FILES[name]
    path = tmp_path / name
    path.write_bytes(
        (content if isinstance(content, str) else json.dumps(content)).encode(encoding)
    )
    labelled = read_labelled(path)
    assert [Record(r.text, r.targets) for r in labelled.records] == [RECORD]
    assert not labelled.problems


def test_the_workflow_reads_semeval_alike(tmp_path):
    (tmp_path / "a.xml").write_text(FILES["2014.xml"])
    assert list(read_semeval(tmp_path / "a.xml")) == [RECORD]


def test_a_workbook_with_merged_cells_and_opinions(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Text", "Target", "Polarity", "Opinion"])
        sheet.merge_range(1, 0, 2, 0, TEXT)
        sheet.write_row(1, 1, ["tea", "positive", "good"])
        sheet.write_row(2, 1, ["cake", "negative"])
    (record,) = read_labelled(tmp_path / "a.xlsx").records
    assert record.targets == (Target(5, 8, "positive", (0, 4)), Target(19, 23, "negative"))


def test_corrected_results_of_analyze(tmp_path):
    text = f"-- {TEXT}"
    (tmp_path / "a.csv").write_text(
        "row,target,start,end,polarity,score,opinion,sentence,problem,review\n"
        f"1,tea,8,11,positive,0.9,,Good tea,,'{text}\n"
        "2,,,,,,,,other language: fr,Le thé est vraiment très bon\n",
        encoding="utf-8",
    )
    labelled = read_labelled(tmp_path / "a.csv")
    assert labelled.records == [Record(text, (Target(8, 11, "positive"),))]
    assert [problem.reason for problem in labelled.problems] == ["other language: fr"]


@pytest.mark.parametrize("offsets", [(8, 11), (10, 13)], ids=["characters", "utf-16"])
@pytest.mark.parametrize("tool", ["prodigy", "doccano", "label-studio"])
def test_offsets_after_emoji_counted_either_way(tmp_path, tool, offsets):
    text, (start, end) = "😀😀 Good tea here", offsets
    item = {
        "prodigy": {"spans": [{"start": start, "end": end, "label": "pos"}]},
        "doccano": {"label": [[start, end, "pos"]]},
        "label-studio": {"label": [VALUES[0] | {"start": start, "end": end}]},
    }[tool]
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text, **item}))
    assert read_labelled(tmp_path / "a.jsonl").records[0].targets == (Target(8, 11, "positive"),)


@pytest.mark.parametrize("key", ["ents", "sc"])
def test_a_docbin_of_another_tool(tmp_path, key):
    doc, unlabelled = spacy.blank("en").pipe([TEXT, "Nobody has read this"])
    marked = [doc.char_span(5, 8, "POS"), doc.char_span(19, 23, "NEG")]
    if key == "ents":
        doc.ents = marked
    else:
        doc.spans[key] = marked
    DocBin(docs=[doc, unlabelled]).to_disk(tmp_path / "a.spacy")
    assert read_labelled(tmp_path / "a.spacy").records == [RECORD]
