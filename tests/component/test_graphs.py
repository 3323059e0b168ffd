"""The exported int8 graphs against the PyTorch modules that they are traced from."""

import pickle

import numpy as np
import pytest
import spacy
import srsly
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import REVIEW, create_examples, create_pipeline, describe_targets

from spacy_tbsa.model import storage
from spacy_tbsa.nn.export import export_graph
from spacy_tbsa.nn.quantization import quantize_rows
from spacy_tbsa.nn.runtime import Session
from spacy_tbsa.pipelines import find_component

WORDS = ["the", "soups", "wine", "list", "was", "lovely", "but", "short", ".", "unseen"]
BILSTM = {"tok2vec": {"@architectures": "spacy_tbsa.BiLSTM.v1"}}
texts = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=20), min_size=1, max_size=4)


def predict_soft_labels(component, texts, *, int8=True):
    component.reduced_precision = int8
    return component.predict_soft_labels([" ".join(words) for words in texts], 0.0)


@pytest.fixture(scope="module", params=["Transformer", "BiLSTM"])
def component(request, tiny_bert):
    """Random weights in three heads and an adapter, with layers on both sides of the int8 size."""
    encoder = {"name": tiny_bert}
    if request.param == "BiLSTM":
        encoder = {"pieces": tiny_bert, "embedding_width": 15, "hidden_width": 45}
    model = {
        "@architectures": "spacy_tbsa.SpanModel.v2",
        "sources": {"first": 0.5, "second": 0.5},
        "tok2vec": {"@architectures": f"spacy_tbsa.{request.param}.v1", **encoder},
    }
    nlp = create_pipeline(None, model=model)
    torch.manual_seed(0)
    nlp.initialize(lambda: create_examples(nlp))
    component = find_component(nlp)
    component.description.trained = True
    for name, weight in component.model.shim.get_module().named_parameters():
        if name.endswith(("bias", "table")):
            torch.nn.init.normal_(weight, std=0.5)
    return component


@given(texts)
def test_int8_is_close_to_float32(component, texts):
    expected = predict_soft_labels(component, texts, int8=False)
    for tables, expected_tables in zip(
        predict_soft_labels(component, texts), expected, strict=True
    ):
        for kind, table in tables.items():
            np.testing.assert_array_equal(table[:, :2], expected_tables[kind][:, :2])
            np.testing.assert_allclose(table[:, 4:], expected_tables[kind][:, 4:], atol=0.02)
            same_links = (table[:, 2:4] == expected_tables[kind][:, 2:4]).all(axis=1)
            assert (~same_links).sum() <= 2 + 0.2 * len(table)


@given(texts)
def test_int8_does_not_depend_on_the_batch(component, texts):
    for words, tables in zip(texts, predict_soft_labels(component, texts), strict=True):
        for kind, table in predict_soft_labels(component, [words])[0].items():
            np.testing.assert_allclose(table[:, 4], tables[kind][:, 4], atol=1e-5)


def test_int8_linear_layer_never_saturates_and_scales_each_row_alone():
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(200, 200), torch.randn(5, 200)
    layer.weight.data[0], rows[0] = 0.01, 1.0
    rows[1] *= 1000
    rows[2] = 0
    graph = export_graph(layer, lambda module, inputs: (module(inputs),), [rows.numpy()])
    session = Session(graph, {name: w.numpy() for name, w in layer.state_dict().items()})
    [outputs] = session.run_graph([rows.numpy()])
    np.testing.assert_array_equal(outputs[:1], session.run_graph([rows[:1].numpy()])[0])
    np.testing.assert_allclose(outputs[[0, 2, 3]], layer(rows).detach()[[0, 2, 3]], atol=0.03)


@given(st.integers(0, 1000), st.integers(1, 9))
def test_quantized_pairs_fit_16_bits_and_quantize_to_themselves(seed, column_count):
    matrix = np.random.default_rng(seed).standard_normal((20, column_count), dtype=np.float32)
    matrix[0] = 0
    values, scale = quantize_rows(matrix)
    pair_sums = values[:, :-1:2].astype(int) + values[:, 1::2]
    assert 255 * abs(pair_sums).max(initial=0) < 2**15
    assert (abs(values * scale[:, None] - matrix) <= 0.501 * scale[:, None]).all()
    np.testing.assert_array_equal(quantize_rows(values * scale[:, None])[0], values)


@given(st.integers(0, 20))
def test_a_layer_keeps_its_exact_scales_through_float32(seed):
    matrix = np.random.default_rng(seed).standard_normal((100, 128), dtype=np.float32)
    values, scale = quantize_rows(matrix)
    np.testing.assert_array_equal(quantize_rows(values * scale[:, None])[1], scale)


def test_prediction_follows_an_update():
    nlp = create_pipeline()
    before = describe_targets(nlp(REVIEW))
    nlp.update(create_examples(nlp), sgd=nlp.resume_training())
    after = describe_targets(nlp(REVIEW))
    assert before != after == describe_targets(create_pipeline().from_bytes(nlp.to_bytes())(REVIEW))


def test_prediction_changes_nothing_that_is_saved_or_pickled():
    nlp = create_pipeline()
    saved = nlp.get_pipe("span_tbsa").to_bytes()
    expected = describe_targets(nlp(REVIEW))
    assert nlp.get_pipe("span_tbsa").to_bytes() == saved
    assert describe_targets(pickle.loads(pickle.dumps(nlp))(REVIEW)) == expected


def test_graphs_of_another_version_are_exported_anew():
    nlp = create_pipeline()
    component, expected = find_component(nlp), describe_targets(nlp(REVIEW))
    files = storage.save_weights(component.model)
    graphs = {
        f"0{key}": {"encode": [b"", []]} for key in srsly.msgpack_loads(files[storage.GRAPHS])
    }
    files = {**files, storage.GRAPHS: srsly.msgpack_dumps(graphs)}
    component.from_bytes(srsly.msgpack_dumps(storage.add_manifest(files, component.description)))
    assert describe_targets(nlp(REVIEW)) == expected


def test_saved_weights_that_do_not_fit_the_config_are_refused_on_load(tmp_path):
    nlp = create_pipeline(None, model={"@architectures": "spacy_tbsa.SpanModel.v1"} | BILSTM)
    nlp.initialize(lambda: create_examples(nlp))
    nlp.to_disk(tmp_path)
    with pytest.raises(ValueError, match="does not fit the config"):
        spacy.load(tmp_path, config={"components.span_tbsa.model.hidden_width": 7})


def test_bundled_graphs_agree_with_the_current_modules(bundled):
    expected, component = describe_targets(bundled(REVIEW)), find_component(bundled)
    files = storage.save_weights(component.model)
    files = {name: content for name, content in files.items() if name != storage.GRAPHS}
    nlp = create_pipeline()
    manifested = storage.add_manifest(files, component.description)
    find_component(nlp).from_bytes(srsly.msgpack_dumps(manifested))
    assert describe_targets(nlp(REVIEW)) == expected
