"""Merging the spellings of a target: letter case, plurals and the user's aliases."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from ..pretrained.embeddings import embed_phrases

# A plural that is less similar to its singular is another word: "news", "goods", "GPS".
MIN_PLURAL_SIMILARITY = 0.33
# These mean something else than their singulars, but their vectors are close.
PLURAL_ONLY_NOUNS = ("glasses",)
_PLURAL_ENDINGS = (
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("men", "man"),
    ("ice", "ouse"),
    ("eet", "oot"),
    ("eeth", "ooth"),
    ("children", "child"),
)
_ACRONYM_PLURAL = re.compile(r"(?<=\b[A-Z]{2})s$|(?<=\b[A-Z]{3})s$")
# Without these characters, a phrase can be listed in a topics file.
_SEPARATORS = re.compile(r"(?<=\w)-(?=\w)|[,:;，、：\"]")


def merge_targets(targets: pd.Series, aliases: Mapping[str, str]) -> pd.Series:
    """Return the name of each of `targets`: its alias's, or else its commonest spelling.

    Args:
        targets: Targets as written.
        aliases: A name for each normalised phrase.
    """
    counts = targets.value_counts().to_dict()
    # Among equally common spellings, the shortest in lower case comes first.
    spellings = sorted(counts, key=lambda text: (-counts[text], len(text), text.swapcase()))
    # "GPs" is the plural of "GP", and must not be folded into "GPS".
    forms = {text: normalize_phrase(_ACRONYM_PLURAL.sub("", text)) for text in spellings}
    singulars = _find_singulars({*forms.values(), *aliases})
    names = {singulars.get(alias, alias): name for alias, name in aliases.items()}
    merged = {
        text: aliases.get(form)
        or names.setdefault(singulars.get(form, form), " ".join(text.split()) or text)
        for text, form in forms.items()
    }
    return targets.map(merged).astype("str")


def normalize_phrase(text: str) -> str:
    """Return `text` without differences of case, spacing, separators and hyphens between words."""
    lowered = unicodedata.normalize("NFC", text.lower())
    return " ".join(_SEPARATORS.sub(" ", lowered).split()) or text


def _find_singulars(forms: Collection[str]) -> dict[str, str]:
    """Map each of `forms` to its singular, if that is among them too."""
    pairs = [
        (form, singular)
        for form in sorted(forms)
        for singular in _list_singulars(form)
        if singular in forms and not form.endswith(PLURAL_ONLY_NOUNS)
    ]
    nouns = [form.rpartition(" ")[2] for pair in pairs for form in pair]
    vectors = embed_phrases(nouns).vectors
    similarities = np.einsum("ij,ij->i", vectors[::2], vectors[1::2])
    order = np.argsort(similarities, kind="stable")
    return dict(pairs[index] for index in order if similarities[index] >= MIN_PLURAL_SIMILARITY)


def _list_singulars(form: str) -> Iterator[str]:
    for plural_ending, singular_ending in _PLURAL_ENDINGS:
        if form.endswith(plural_ending):
            yield form.removesuffix(plural_ending) + singular_ending
