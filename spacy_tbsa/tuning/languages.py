"""Matching a model to the language of the texts."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language

from ..errors import TbsaError
from ..inference.routing import route_texts
from ..pipelines import find_component
from ..pretrained import MULTILINGUAL_LANGUAGES

SAMPLE_SIZE = 1000
# From about this share, the loss on foreign texts outweighs the English model's lead on the rest.
_MAX_FOREIGN_SHARE = 0.05


def choose_model(model: str | Path, texts: Sequence[str]) -> str | Path:
    """Return `model`, or "multilingual" for "default" if over 5% of `texts` need it."""
    if model != "default":
        return model
    languages = _identify_languages(texts)
    foreign_count = sum(languages[code] for code in MULTILINGUAL_LANGUAGES if code != "en")
    return "multilingual" if foreign_count > _MAX_FOREIGN_SHARE * languages.total() else model


def check_languages(nlp: Language, texts: Sequence[str]) -> None:
    """Warn if many of `texts` are in a language that `nlp` does not support.

    Raises:
        TbsaError: Most of them are, and the multilingual weights support them.
    """
    supported = find_component(nlp).languages
    languages = _identify_languages(texts)
    foreign = Counter({code: n for code, n in languages.items() if code and code not in supported})
    # A pipeline for a language that the identifier lacks would always be reported.
    if not {*supported} & {*MULTILINGUAL_LANGUAGES}:
        return
    if foreign.total() <= _MAX_FOREIGN_SHARE * languages.total():
        return
    message = (
        f"{foreign.total() / languages.total():.0%} of the texts are in languages that the model "
        f"does not support ({', '.join(code for code, _ in foreign.most_common(3))})."
    )
    if 2 * sum(foreign[code] for code in MULTILINGUAL_LANGUAGES) > languages.total():
        raise TbsaError(f"{message} Use --model multilingual.")
    warnings.warn(message, stacklevel=3)


def _identify_languages(texts: Sequence[str]) -> Counter[str]:
    sample = texts[:: max(1, len(texts) // SAMPLE_SIZE)]
    return Counter(
        route.language or (route.problem or "").partition("other language: ")[2]
        for route in route_texts(sample, "default")
    )
