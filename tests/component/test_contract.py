"""What spaCy's commands and conventions expect of a trainable component."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from spacy.cli import app
from spacy.tokens import DocBin, Span
from spacy.training import Example
from support import (
    BILSTM,
    CNN,
    REVIEW,
    create_examples,
    create_model_block,
    create_pipeline,
    describe_targets,
    read_corpus_lines,
)
from thinc.api import Adam
from typer.testing import CliRunner

from spacy_tbsa import convert_to_json
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.model.encoders.word2vec import read_word2vec
from spacy_tbsa.pipelines import load_pipeline, predict_findings

UNRELATED_PROGRAM = """
import os, spacy, torch
spacy.blank("en")
spacy.tokens.Span.set_extension("score", default=0)
torch.set_num_threads(2)
if os.fork() == 0:
    os._exit(torch.get_num_threads())
assert os.waitstatus_to_exitcode(os.wait()[1]) == 2
"""
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}


def run_spacy(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write_docbin(path, key="targets"):
    DocBin(docs=[e.reference for e in create_examples(spacy.blank("en"), key=key)]).to_disk(path)
    return path


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The platform cannot fork.")
def test_installing_changes_no_unrelated_program():
    subprocess.run([sys.executable, "-c", UNRELATED_PROGRAM], check=True)


def test_an_extension_of_other_code_is_never_replaced(monkeypatch):
    monkeypatch.setattr(spacy.tokens.underscore.Underscore, "span_extensions", {})
    Span.set_extension("polarity", default="mine")
    with pytest.raises(TbsaError, match=r"span._.polarity"):
        create_pipeline()
    doc = create_pipeline(set_extensions=False)(REVIEW)
    assert [span._.polarity for span in doc.spans["targets"]] == ["mine", "mine"]


def test_the_default_optimizer_of_spacy_keeps_the_bundled_weights():
    nlp, lines = create_pipeline("default"), read_corpus_lines("sentences/hotels.txt")
    train, test = create_examples(nlp, lines[:80]), create_examples(nlp, lines[-100:])
    before, optimizer = nlp.evaluate(test)["spans_targets_f"], Adam(0.001)
    for batch in spacy.util.minibatch(train, 4):
        nlp.update(batch, sgd=optimizer)
    assert nlp.evaluate(test)["spans_targets_f"] > before - 0.05


def test_spacy_commands_work_on_a_sourced_component_with_its_own_key(tmp_path):
    create_pipeline(spans_key="mine").to_disk(tmp_path / "source")
    data, config_path = write_docbin(tmp_path / "data.spacy", "mine"), tmp_path / "config.cfg"
    config = spacy.blank("en").config
    config["nlp"]["pipeline"] = ["span_tbsa"]
    config["components"] = {"span_tbsa": {"source": str(tmp_path / "source")}}
    config["paths"].update(train=str(data), dev=str(data))
    config["training"].update(max_steps=2, eval_frequency=2)
    config.to_disk(config_path)
    assert "Pipeline can be initialized" in run_spacy("debug", "data", config_path, "-IW", "-V")
    run_spacy("train", config_path, "--output", tmp_path)
    model = tmp_path / "model-best"
    performance = json.loads((model / "meta.json").read_text())["performance"]
    assert performance["span_tbsa_score"] > 0.5
    assert "SPAN F" in run_spacy("benchmark", "accuracy", model, data, "--spans-key", "mine")
    arguments = ["span_tbsa", "threshold", "spans_mine_f", "--n_trials", 3]
    assert "Best threshold" in run_spacy("find-threshold", model, data, *arguments)
    (tmp_path / "review.txt").write_text(REVIEW)
    run_spacy("apply", model, tmp_path / "review.txt", tmp_path / "applied.spacy")
    [doc] = DocBin().from_disk(tmp_path / "applied.spacy").get_docs(spacy.blank("en").vocab)
    assert [span.text for span in doc.spans["mine"]] == ["pizza", "waiter"]


def test_an_unlabelled_batch_still_reaches_the_upstream_of_a_listener():
    nlp = spacy.blank("en")
    upstream = nlp.add_pipe("tok2vec", config={"model": CNN})
    nlp.add_pipe("span_tbsa", config={"weights": None, "model": create_model_block(LISTENER)})
    nlp.initialize(lambda: create_examples(nlp))
    nlp.update([Example.from_dict(nlp.make_doc(REVIEW), {})], sgd=False)
    assert any(node.grad_names for node in upstream.model.walk())


def test_a_listener_is_refused_as_contextual():
    with pytest.raises(ValueError, match="cannot be a listener"):
        create_pipeline(None, model=create_model_block({**BILSTM, "contextual": LISTENER}))


def test_a_changed_threshold_is_saved_and_can_be_overridden(tmp_path):
    nlp = create_pipeline()
    nlp.get_pipe("span_tbsa").threshold = 0.7
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("span_tbsa").threshold == 0.7
    overridden = spacy.load(tmp_path, config={"components.span_tbsa.threshold": 0.3})
    assert overridden.get_pipe("span_tbsa").threshold == 0.3


def test_excluded_parts_are_neither_saved_nor_loaded(tmp_path):
    component = create_pipeline(threshold=0.7).get_pipe("span_tbsa")
    component.to_disk(tmp_path, exclude=["model"])
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]
    other = create_pipeline().get_pipe("span_tbsa")
    assert other.from_bytes(component.to_bytes(), exclude=["cfg"]).threshold == 0.3
    assert (
        other.from_bytes(component.to_bytes(exclude=["model"]), exclude=["model"]).threshold == 0.7
    )


def test_json_holds_every_value(bundled):
    doc = bundled(REVIEW)
    spans = json.loads(json.dumps(convert_to_json(doc)))["spans"]
    target, opinion = doc.spans["targets"][0], doc.spans["targets"][0]._.opinion
    assert spans["targets"][0]["score"] == target._.score
    assert spans["targets"][0]["opinion"] == [opinion.start_char, opinion.end_char]
    assert spans["opinions"][0]["target"] == [4, 9]


def test_threads_that_predict_findings_share_a_pipeline_whose_vocabulary_stays_flat():
    nlp = create_pipeline()
    texts = [f"The pizza was amazing, says guest{number}." for number in range(60)]
    expected, string_count = [*predict_findings(nlp, texts[:1])], len(nlp.vocab.strings)
    with ThreadPoolExecutor(4) as pool:
        results = [*pool.map(lambda text: next(predict_findings(nlp, [text])), texts)]
    assert {findings.targets[0][:3] for findings in results} == {expected[0].targets[0][:3]}
    assert len(nlp.vocab.strings) == string_count


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files_give_their_vectors_by_lower_cased_word(tmp_path, binary):
    vectors = {"Soup": [0.5, -1.0], "soup": [9.0, 9.0], "café": [2.0, 0.25]}
    rows = [
        f"{word} ".encode() + (np.float32(v).tobytes() if binary else b"%f %f" % tuple(v)) + b"\n"
        for word, v in vectors.items()
    ]
    (path := tmp_path / "vectors").write_bytes(b"3 2\n" + b"".join(rows))
    loaded = {word: vector.tolist() for word, vector in read_word2vec(path, 2).items()}
    assert loaded == {"soup": [0.5, -1.0], "café": [2.0, 0.25]}
    path.write_bytes(path.read_bytes()[: -len(rows[-1])])
    with pytest.raises(TbsaError, match="vectors"):
        read_word2vec(path, 2)


def test_a_sourced_component_refuses_another_language():
    nlp = spacy.blank("de")
    nlp.add_pipe("span_tbsa", source=create_pipeline())
    with pytest.raises(ValueError, match=r"'en'.*'de'"):
        nlp("Das Essen war gut.")


def test_a_model_that_cannot_be_loaded_gives_one_line(tmp_path):
    create_pipeline().to_disk(tmp_path)
    (tmp_path / "tokenizer").write_bytes((tmp_path / "tokenizer").read_bytes()[:99])
    for model, message in (("typer", "not one of"), (tmp_path, "cannot be loaded")):
        with pytest.raises(TbsaError, match=message) as error:
            load_pipeline(model)
        assert "\n" not in str(error.value)


def test_tokens_merged_before_the_component_give_the_right_offsets():
    nlp = create_pipeline()
    doc = nlp.make_doc(f"We came from New York. {REVIEW}")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[3:5])
    assert [found[0] for found in describe_targets(nlp(doc))] == ["pizza", "waiter"]
