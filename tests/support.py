from pathlib import Path

import spacy
from spacy.training import Example

from spacy_tbsa.corpus.docs import create_doc
from spacy_tbsa.corpus.markup import parse_markup

BILSTM = {"@architectures": "spacy_tbsa.BiLSTM.v1", "embedding_width": 16, "hidden_width": 16}
CNN = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "width": 32,
    "depth": 2,
    "embed_size": 500,
    "window_size": 2,
    "maxout_pieces": 2,
    "subword_features": True,
    "pretrained_vectors": None,
}
REVIEW = "The pizza was amazing but the waiter was rude."
TRAINING_LINES = [
    "The [soup|+|lovely] was lovely but the [wine list|-|short] was short.",
    "The [wine list|+|lovely] is lovely.",
    "An [app|0|average] that is average.",
    "We took the [ferry|m] at nine.",
    "I hate this [soup|-|hate]\n\nand love the  [bread|+|love].",
]


def create_pipeline(weights="fast", **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("span_tbsa", config={"weights": weights, **config})
    return nlp


def get_targets(doc, key="targets"):
    return [(span.start_char, span.end_char, span._.polarity) for span in doc.spans[key]]


def describe_targets(doc, key="targets"):
    return [
        (span.text, span._.polarity, round(span._.score, 3), str(span._.opinion))
        for span in doc.spans[key]
    ]


def create_examples(nlp, lines=TRAINING_LINES, key="targets"):
    records = map(parse_markup, lines)
    return [Example(nlp.make_doc(r.text), create_doc(nlp, r, key=key)) for r in records]


def train_pipeline(nlp, data, steps=60, optimizer=None):
    spacy.util.fix_random_seed(0)
    default = nlp.initialize(lambda: data)
    for _ in range(steps):
        nlp.update(data, sgd=optimizer or default)
        (optimizer or default).step_schedules()
    return nlp


def create_model_block(tok2vec=BILSTM, **settings):
    return {"@architectures": "spacy_tbsa.SpanModel.v1", "tok2vec": tok2vec, **settings}


def read_corpus_lines(name):
    return (Path(__file__).parents[1] / "corpus" / name).read_text("utf8").splitlines()
