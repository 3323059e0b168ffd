"""The `span_tbsa` factory: its settings, and their validation."""

from collections.abc import Callable
from typing import Literal

from spacy.language import Language
from thinc.api import Model

from . import pretrained
from .errors import TbsaError
from .extensions import register_extensions
from .model.architecture import SpanModel
from .model.findings import get_span_keys
from .pipe import SpanTBSA, check_language
from .retokenization import keep_symbol_runs_whole
from .scoring import OVERALL_SCORE


@Language.factory(
    "span_tbsa",
    assigns=["doc.spans"],
    default_config={
        "weights": "auto",
        "model": None,
        "spans_key": "targets",
        "threshold": None,
        "given": None,
        "precision": "int8",
        "split_tokens": True,
        "set_extensions": True,
        "scorer": {"@scorers": "spacy_tbsa.Scorer.v1"},
    },
    # A score with the weight None is saved in meta.json, but neither logged nor selected by.
    default_score_weights={OVERALL_SCORE: 1.0, **{f"spans_targets_{s}": None for s in "fpr"}},
)
def make_span_tbsa(
    nlp: Language,
    name: str,
    weights: str | None,
    model: Model | None,
    spans_key: str,
    threshold: float | None,
    given: str | None,
    precision: Literal["int8", "float32"],
    split_tokens: bool,
    set_extensions: bool,
    scorer: Callable | None,
) -> SpanTBSA:
    """Create the component. docs/component.md defines the parameters."""
    if weights == "auto":
        weights = "default" if nlp.vocab.lang == "en" else "multilingual"
    if weights is not None:
        if weights not in pretrained.BUNDLED:
            raise TbsaError(f"`weights` is {weights!r}, not one of {pretrained.BUNDLED} or None.")
        if model is not None:
            raise TbsaError(
                f"The {weights!r} weights bring their own architecture. "
                "To train your `model` block, set `weights` to None (null in a config file)."
            )
        check_language(pretrained.BUNDLED_LANGUAGES[weights], nlp.vocab.lang)
    if not (model is None or isinstance(model, SpanModel)):
        raise TbsaError("`model` must be a spacy_tbsa.SpanModel, with your `tok2vec` inside.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise TbsaError(f"`threshold` must be from 0 to 1, not {threshold}.")
    if given in get_span_keys(spans_key).values():
        raise TbsaError(f"`given` is {given!r}, which `spans_key` {spans_key!r} would overwrite.")
    if set_extensions:
        register_extensions()
    if split_tokens and weights is not None:
        keep_symbol_runs_whole(nlp)
    return SpanTBSA(
        nlp.vocab,
        model,
        name,
        weights=weights,
        spans_key=spans_key,
        threshold=threshold,
        given=given,
        reduced_precision=precision == "int8",
        split_tokens=split_tokens,
        scorer=scorer,
    )
