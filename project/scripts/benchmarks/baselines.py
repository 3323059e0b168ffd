"""spaCy's `ner` and `spancat`, with the sizes of spaCy's own transformer configs."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from thinc.api import Config

_TOK2VEC = {
    "@architectures": "spacy-transformers.Tok2VecTransformer.v3",
    "name": "${paths.transformer}",
    "tokenizer_config": {"use_fast": True},
    "pooling": {"@layers": "reduce_mean.v1"},
    "get_spans": {"@span_getters": "spacy-transformers.doc_spans.v1"},
}
BASELINES: dict[str, dict[str, Any]] = {
    "ner": {
        "factory": "ner",
        "model": {
            "@architectures": "spacy.TransitionBasedParser.v2",
            "state_type": "ner",
            "extra_state_tokens": False,
            "hidden_width": 64,
            "maxout_pieces": 2,
            "use_upper": False,
            "tok2vec": _TOK2VEC,
        },
    },
    "spancat": {
        # Single-label, since a target has one polarity.
        "factory": "spancat_singlelabel",
        "spans_key": "targets",
        "allow_overlap": False,
        "suggester": {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1, "max_size": 8},
        "model": {
            "@architectures": "spacy.SpanCategorizer.v1",
            "reducer": {"@layers": "spacy.mean_max_reducer.v1", "hidden_size": 128},
            "scorer": {"@layers": "Softmax.v2"},
            "tok2vec": _TOK2VEC,
        },
    },
}


def replace_component(config: Config, baseline: str) -> Config:
    """Return a copy of `config` whose only component is `BASELINES[baseline]`."""
    config = config.copy()
    config["components"] = {baseline: BASELINES[baseline]}
    config["nlp"]["pipeline"] = [baseline]
    if baseline == "ner":
        config["corpora"]["train"]["augmenter"] = {"@augmenters": "spacy_tbsa.TargetsAsEnts.v1"}
    return config


@registry.augmenters("spacy_tbsa.TargetsAsEnts.v1")
def get_entity_augmenter() -> Callable[[Language, Example], Iterator[Example]]:
    """Return an augmenter that copies the gold targets to `doc.ents`, where `ner` reads them."""
    return _copy_targets_to_entities


def _copy_targets_to_entities(nlp: Language, example: Example) -> Iterator[Example]:
    example.reference.ents = list(example.reference.spans["targets"])
    yield example
