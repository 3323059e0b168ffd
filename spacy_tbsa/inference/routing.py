"""Deciding which model reads a text, or why none can."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..pretrained import MULTILINGUAL_LANGUAGES
from ..tables.text import SURROGATE
from .language import identify_language

if TYPE_CHECKING:
    from spacy.language import Language

# Each finding's row repeats the text, so the output grows with the square of this.
MAX_TEXT_CHARACTERS = 30_000
MULTILINGUAL_MODEL = "multilingual"
_LANGUAGES = ["en", "es", "fr", "de", "it", "pt", "nl", "pl", "ru", "tr", "hi", "zh", "ja"]
# Google Maps exports put these markers, in the account's language, before each version.
_TRANSLATION_MARKER = re.compile(
    r"[(（](?:\w+ (?:by|por|par|von|da|door|przez|pelo) Google|Переведено Google"
    r"|Google tarafından çevrildi|Google による翻訳|由 ?Google ?(?:提供)?翻[译譯])[)）]"
)
_ORIGINAL_MARKER = re.compile(
    r"[(（](?:Original|Originale|Origineel|Avis d'origine|Oryginał|Оригинал|Orijinal|原文)[)）]"
)


class Route(NamedTuple):
    """How to read one text.

    Attributes:
        model: A bundled model's name or a pipeline. None if the text is blank or has a `problem`.
        language: The ISO 639 code that the text is read in, if it has any letters.
        problem: Why the text cannot be read.
        start, end: The part to read: of a text with its machine translation, only one version.
    """

    model: str | Language | None = None
    language: str | None = None
    problem: str | None = None
    start: int = 0
    end: int | None = None


def route_texts(texts: Iterable[str], model: str | Language) -> list[Route]:
    """Return the route of each of `texts`.

    Where `model` names a bundled English model, it gets only what is certainly English, and the
    multilingual model gets the rest. A loaded pipeline gets the texts in its own languages.
    """
    other_model: str | Language
    if isinstance(model, str):
        languages, other_model = MULTILINGUAL_LANGUAGES, MULTILINGUAL_MODEL
    else:
        from ..pipelines import find_component

        languages, other_model = find_component(model).languages, model
    return [_route_text(text, model, other_model, languages) for text in texts]


def _route_text(
    text: str, model: str | Language, other_model: str | Language, languages: Sequence[str]
) -> Route:
    if not text or text.isspace():
        return Route()
    if len(text) > MAX_TEXT_CHARACTERS:
        return Route(problem=f"too long: over {MAX_TEXT_CHARACTERS:,} characters")
    if not text.isascii() and SURROGATE.search(text):
        return Route(problem="unreadable: not valid Unicode")
    # An English pipeline must not get "Muy bueno" for lack of a better candidate.
    candidates = MULTILINGUAL_LANGUAGES if languages == ("en",) else languages
    for start, end in _find_versions(text):
        language, is_clear_english = identify_language(text[start:end], candidates)
        if language is None or language in languages:
            return Route(model if is_clear_english else other_model, language, None, start, end)
    return Route(problem=f"other language: {language}")


def _find_versions(text: str) -> list[tuple[int, int]]:
    """Return the offsets of the machine translation and of the original, or of all `text`."""
    if "Google" not in text or not (marker := _TRANSLATION_MARKER.search(text)):
        return [(0, len(text))]
    if original := _ORIGINAL_MARKER.search(text, marker.end()):
        versions = [(marker.end(), original.start()), (original.end(), len(text))]
    else:
        versions = [(marker.end(), len(text)), (0, marker.start())]
    return [(start, end) for start, end in versions if text[start:end].strip()] or [(0, len(text))]
