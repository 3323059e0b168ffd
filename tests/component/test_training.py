import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span
from spacy.training import Example
from support import (
    BILSTM,
    CNN,
    REVIEW,
    TRAINING_LINES,
    create_examples,
    create_model_block,
    create_pipeline,
    describe_targets,
    train_pipeline,
)
from thinc.api import Adam, warmup_linear

from spacy_tbsa.model.batcher import build_batcher
from spacy_tbsa.model.optimizer import build_optimizer

POOLING = {"pooling": {"@layers": "reduce_mean.v1"}}


def create_transformer_block(name, architecture):
    return {
        "@architectures": f"spacy-transformers.{architecture}.v3",
        "name": name,
        "get_spans": {
            "@span_getters": "spacy-transformers.strided_spans.v1",
            "window": 64,
            "stride": 48,
        },
        "tokenizer_config": {},
        "transformer_config": {},
    }


def build_pipeline(kind, bert, directory):
    nlp, settings = spacy.blank("en"), {}
    embedded = {**create_transformer_block(bert, "Tok2VecTransformer"), **POOLING}
    if kind == "paper":
        tok2vec = {**BILSTM, "contextual": embedded, "contextual_cache": str(directory / "cache")}
        settings = {"hidden_width": None, "max_span_length": 4, "bfloat16": True}
    elif kind == "pieces":
        tok2vec = {**BILSTM, "pieces": bert}
    elif kind == "transformer":
        tok2vec = {"@architectures": "spacy_tbsa.Transformer.v1", "name": bert}
        settings = {"bfloat16": True, "sources": {"a": 0.5, "b": 0.5}}
    elif kind == "cnn listener":
        nlp.add_pipe("tok2vec", config={"model": CNN})
        tok2vec = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}
    elif kind == "transformer listener":
        nlp.add_pipe(
            "transformer", config={"model": create_transformer_block(bert, "TransformerModel")}
        )
        tok2vec = {"@architectures": "spacy-transformers.TransformerListener.v1", **POOLING}
    else:
        tok2vec = {"cnn": CNN, "embedded transformer": embedded}[kind]
    nlp.add_pipe(
        "span_tbsa", config={"weights": None, "model": create_model_block(tok2vec, **settings)}
    )
    return nlp


@pytest.mark.parametrize(
    "kind",
    [
        "paper",
        "pieces",
        "transformer",
        "cnn",
        "cnn listener",
        "embedded transformer",
        "transformer listener",
    ],
)
def test_each_encoder_overfits_saves_and_loads(kind, tiny_bert, tmp_path):
    nlp = build_pipeline(kind, tiny_bert, tmp_path)
    data = create_examples(nlp)
    train_pipeline(nlp, data, steps=120, optimizer=build_optimizer(0.005, transformer_factor=0.5))
    assert nlp.evaluate(data)["spans_targets_f"] == 1.0
    nlp.to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    texts = ["", *(example.text for example in data), "The soup was lovely. " * 40]
    assert [*map(describe_targets, loaded.pipe(texts))] == [*map(describe_targets, nlp.pipe(texts))]
    if "listener" in kind:
        assert describe_targets(loaded("\u200b")) == []
        with pytest.raises(ValueError, match="has not run"):
            loaded(REVIEW, disable=loaded.pipe_names[:1])


@pytest.mark.parametrize("off", ["boundary", "merged", "attention"])
def test_each_part_can_be_switched_off(off):
    nlp = create_pipeline(None, model=create_model_block(hidden_width=None, **{off: False}))
    data = create_examples(nlp)
    # At a constant rate RMSprop never settles, and the last step's score is luck.
    train_pipeline(
        nlp, data, steps=200, optimizer=build_optimizer(warmup_linear(0.01, 5, 200), "rmsprop")
    )
    assert nlp.evaluate(data)["spans_targets_f"] > 0.8


def test_the_frozen_vectors_are_cached_once_whatever_the_seed(tiny_bert, tmp_path):
    for seed in (0, 1):
        nlp = build_pipeline("paper", tiny_bert, tmp_path)
        spacy.util.fix_random_seed(seed)
        nlp.initialize(lambda nlp=nlp: create_examples(nlp))
        nlp.update(create_examples(nlp))
    assert len(list(tmp_path.glob("cache/*/*.npy"))) == len(TRAINING_LINES)


def test_averaged_weights_stand_in_for_the_trained_ones_and_give_way_again():
    nlp, optimizer = (
        create_pipeline(None, model=create_model_block()),
        build_optimizer(0.01, average_steps=10),
    )
    data = create_examples(nlp)
    train_pipeline(nlp, data, steps=120, optimizer=optimizer)
    trained = nlp.to_bytes()
    with nlp.use_params(optimizer.averages):
        assert nlp.to_bytes() != trained
        assert nlp.evaluate(data)["spans_targets_f"] == 1.0
    assert nlp.to_bytes() == trained


def test_a_step_leaves_no_gradient_on_a_spacy_tok2vec():
    nlp = create_pipeline(None, model=create_model_block(CNN))
    train_pipeline(nlp, create_examples(nlp), steps=1, optimizer=build_optimizer())
    nodes = nlp.get_pipe("span_tbsa").model.walk()
    gradients = [node.get_grad(name) for node in nodes for name in node.grad_names]
    assert gradients and not any(gradient.any() for gradient in gradients)


@pytest.mark.parametrize("build_one", [build_optimizer, Adam])
def test_a_step_zeroes_the_gradients_and_allocates_no_new_ones(build_one):
    nlp, optimizer = create_pipeline(None, model=create_model_block()), build_one()
    data = create_examples(nlp)
    train_pipeline(nlp, data, steps=1, optimizer=optimizer)
    weights = list(nlp.get_pipe("span_tbsa").model.shim.get_module().parameters())
    before = [weight.grad for weight in weights]
    nlp.update(data, sgd=optimizer)
    for weight, gradient in zip(weights, before, strict=True):
        assert weight.grad.data_ptr() == gradient.data_ptr()
        assert not gradient.any()


@pytest.mark.parametrize("layer", ["blocks.{}.expand.bias", "encoder.layer.{}.output.dense.bias"])
@pytest.mark.parametrize("depth", [2, 24])
def test_layer_decay_counts_down_from_the_top_layer(layer, depth):
    optimizer = build_optimizer(1.0, transformer_factor=0.1, layer_decay=0.5)

    def compute_step(name):
        weights, _ = optimizer((0, name), np.zeros(1, "f"), np.ones(1, "f"))
        return -weights.item()  # Under a constant gradient, Adam moves by its rate.

    for _ in range(2):
        moves = [compute_step(layer.format(number)) for number in range(depth)]
    assert moves[::-1] == pytest.approx([0.1 * 0.5**below for below in range(depth)], rel=1e-4)
    assert compute_step("head.detector.bias") == pytest.approx(1.0)


@given(st.lists(st.text(max_size=9)), st.integers(1, 5))
def test_the_batcher_gives_each_text_once_among_others_of_like_length(texts, size):
    batches = list(build_batcher(size, pool=max(1, len(texts)))(texts))
    assert sorted(text for batch in batches for text in batch) == sorted(texts)
    assert sum(len(batch) != size for batch in batches) <= 1
    lengths = sorted([*map(len, batch)] for batch in batches)
    assert sum(batch[-1] - batch[0] for batch in lengths) <= 9


def test_opinions_are_learned_under_any_key():
    nlp = create_pipeline(None, model=create_model_block(opinions=True), spans_key="mine")
    data = create_examples(nlp, key="mine")
    train_pipeline(nlp, data, steps=120, optimizer=build_optimizer(0.01))
    assert [found[3] for found in describe_targets(nlp(data[0].text), "mine")] == [
        "lovely",
        "short",
    ]
    assert nlp.evaluate(data)["spans_mine_f"] == 1.0
    assert nlp.config["training"]["score_weights"]["spans_mine_f"] > 0


def test_untrained_weights_never_predict(tmp_path):
    nlp = create_pipeline(None)
    with pytest.raises(ValueError, match="has no weights"):
        nlp(REVIEW)
    nlp.initialize(lambda: create_examples(nlp))
    nlp.to_disk(tmp_path)
    for untrained in (nlp, spacy.load(tmp_path)):
        with pytest.raises(ValueError, match="not trained"):
            untrained(REVIEW)


def test_initialising_keeps_the_bundled_weights():
    nlp, expected = create_pipeline(), describe_targets(create_pipeline()(REVIEW))
    nlp.initialize()
    nlp.initialize(lambda: create_examples(nlp))
    assert describe_targets(nlp(REVIEW)) == expected


def test_fine_tuning_takes_effect_at_once():
    nlp = create_pipeline()
    nlp(REVIEW)
    data = create_examples(nlp, ["The [pizza|-] was amazing but the waiter was rude."])
    optimizer = nlp.resume_training()
    for _ in range(30):
        nlp.update(data, sgd=optimizer)
    assert [found[:2] for found in describe_targets(nlp(REVIEW))] == [("pizza", "negative")]


@pytest.mark.parametrize("weights", [None, "fast"])
def test_gold_under_another_key_is_refused_with_the_keys_found(weights):
    nlp = create_pipeline(weights)
    data = create_examples(nlp, key="sc")
    data[0].y.ents = [Span(data[0].y, 1, 2, "positive")]
    with pytest.raises(ValueError, match=r"doc.spans\['sc'\], doc.ents"):
        nlp.initialize(lambda: data)
    with pytest.raises(ValueError, match=r"doc.spans\['sc'\]"):
        create_pipeline().update(data)


def test_an_unknown_label_is_quoted():
    nlp = create_pipeline(None)
    example = Example.from_dict(nlp.make_doc(REVIEW), {"spans": {"targets": [(4, 9, "POS")]}})
    with pytest.raises(ValueError, match="'pizza' is labelled 'POS'"):
        nlp.initialize(lambda: [example])


def test_unlabelled_docs_add_no_loss():
    nlp = create_pipeline()
    unlabelled = Example.from_dict(nlp.make_doc(REVIEW), {})
    alone = nlp.update(create_examples(nlp, TRAINING_LINES[:1]), sgd=False)["span_tbsa"]
    beside = nlp.update([*create_examples(nlp, TRAINING_LINES[:1]), unlabelled], sgd=False)[
        "span_tbsa"
    ]
    assert beside == pytest.approx(alone / 2, rel=0.05)


def test_spans_that_cannot_be_learned_are_counted_and_still_scored():
    nlp = create_pipeline()
    data = create_examples(
        nlp, ["The [pizza|+] was amazing.", "[Pizz|+]as!", "[a b c d e f g h i|-]"]
    )
    with pytest.warns(UserWarning, match="1 off token boundaries, 1 longer than"):
        nlp.initialize(lambda: data)
    assert nlp.evaluate(data)["spans_targets_r"] == pytest.approx(1 / 3)
