"""Identifying the language of a text.

The statistical identifier takes half a second to load, costs as much per text as the `fast` model,
and is unreliable on a few words. So English is first recognised by a word list, which
project/scripts/data/english_words.py builds.
"""

import re
import string
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

WORD_LIST_PATH = Path(__file__).with_name("english_words.txt")
SHARED_MARK = "*"  # Follows a word that another language has too, such as "hotel" or "was".
_WORD_LIST_CHARACTERS = 120
_IDENTIFIER_CHARACTERS = 300
# Close relatives, such as Spanish and Galician, share the probability, so these are low.
_MIN_CONFIDENCE = 0.3
_MIN_SUPPORTED_PROBABILITY = 0.02
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_SEPARATORS = {code: " " for code in range(128) if chr(code) not in string.ascii_letters}
_ASCII_TABLE = str.maketrans(_SEPARATORS | {ord(c): c.lower() for c in string.ascii_letters})


class Identification(NamedTuple):
    """A text's ISO 639 `language`, or None without letters, and whether it `is_clear_english`."""

    language: str | None
    is_clear_english: bool = False


_CLEAR_ENGLISH = Identification("en", True)


def identify_language(text: str, languages: Collection[str]) -> Identification:
    """Identify the language of `text`. It is one of `languages` unless it is clearly another."""
    english, shared, unknown = _count_words(text[:_WORD_LIST_CHARACTERS])
    if english > 2 * unknown or (english >= max(3, unknown) and english + shared > 2 * unknown):
        return _CLEAR_ENGLISH
    if not (first_letter := _WORD.search(text)):
        return Identification(None, True)
    sample = text[first_letter.start() :][:_IDENTIFIER_CHARACTERS]
    english, shared, unknown = _count_words(sample)
    probabilities = dict(_load_identifier().rank(sample))
    # The identifier takes casual English for Nigerian Pidgin. "zxx" is no language at all.
    probabilities["en"] += probabilities.pop("pcm")
    del probabilities["zxx"]
    is_mostly_known = english + shared > unknown
    if english + shared and probabilities["en"] > (
        0.25 if english > unknown or not unknown else 0.6
    ):
        return _CLEAR_ENGLISH

    best = max(probabilities, key=probabilities.__getitem__)
    is_confident = probabilities[best] > _MIN_CONFIDENCE
    if (
        "en" in languages
        and not is_confident
        and (english >= unknown or (english and is_mostly_known))
    ):
        return Identification("en")
    # A language that the identifier does not know cannot be ruled out.
    candidates = {language: probabilities.get(language, 1.0) for language in languages}
    if "en" in candidates and not english + shared:
        candidates["en"] = 0.0
    # On a word or two, the identifier needs stronger evidence to rule a language out.
    threshold = _MIN_SUPPORTED_PROBABILITY / (1 if english + shared + unknown > 2 else 10)
    if sum(candidates.values()) < threshold and probabilities[best] > 0.2:
        return Identification(best)
    return Identification(max(candidates, key=candidates.__getitem__))


def split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case. Each Chinese or Japanese character is a word."""
    return text.translate(_ASCII_TABLE).split() if text.isascii() else _WORD.findall(text.lower())


def _count_words(text: str) -> tuple[int, int, int]:
    """Count the distinct words that are only English, shared with another language, or unknown."""
    english_words, shared_words = _load_word_list()
    words = set(split_words(text))
    others = words - english_words
    unknown_count = len(others - shared_words)
    return len(words) - len(others), len(others) - unknown_count, unknown_count


@cache
def _load_word_list() -> tuple[frozenset[str], frozenset[str]]:
    words = WORD_LIST_PATH.read_text("ascii").split()
    shared_words = [word for word in words if word[-1] == SHARED_MARK]
    return frozenset(words).difference(shared_words), frozenset(w[:-1] for w in shared_words)


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
