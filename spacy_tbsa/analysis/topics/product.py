"""Finding the targets that name the product as a whole, such as "app" in reviews of an app."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from ...pretrained.embeddings import embed_phrases, is_common_word
from .phrases import Phrases

# These name the whole in any domain.
GENERAL_NAMES = ("product", "item", "unit", "purchase", "thing", "stuff", "experience", "place")
# One of these names the whole if it is a main target: headphones have an app too.
CATEGORY_NAMES = (
    "app",
    "application",
    "game",
    "hotel",
    "restaurant",
    "book",
    "movie",
    "course",
    "phone",
)
MIN_CATEGORY_SHARE = 0.15
MIN_NAME_SIMILARITY = 0.78

# Reviewers write "this hotel" but "the staff".
_DEMONSTRATIVE = re.compile(
    r"""(?: \b (?: this | these | es[st][aeo]s? | cet?(?:te)? | ces | diese[mnrs]? | quest[aeio]
                 | dit | deze | ten | эт(?:от|[аиоу]) | bu ) \s
          | (?:यह|इस) \s | 这[个款家本]? | この ) $""",
    re.IGNORECASE | re.VERBOSE,
)
MIN_DEMONSTRATIVE_SHARE = 0.3
MIN_DEMONSTRATIVE_COUNT = 2
# In English, a brand is a proper noun without an article. It draws general opinions, as in
# "I love Evernote", or it modifies the product, as in "Evernote app".
MIN_BRAND_COUNT = 4
MIN_CAPITALISED_SHARE = 0.35
MAX_ARTICLE_SHARE = 0.1
MIN_GENERAL_SHARE = 0.3
MAX_NAME_COUNT = 60


def find_product_names(
    findings: pd.DataFrame, phrases: Phrases, targets: np.ndarray, opinions: np.ndarray
) -> list[str]:
    """Return the words that name the product as a whole.

    Args:
        findings: Findings with their `target`, `sentence` and `language`.
        phrases: Their phrases.
        targets, opinions: The phrase indices of each finding.
    """
    has_target = (findings["target"] != "").to_numpy()
    cues = _count_cues(findings[has_target], phrases, targets[has_target], opinions[has_target])
    counts = cues["count"]
    vectors = phrases.embed_texts(cues.index.tolist())
    is_category = vectors @ embed_phrases(CATEGORY_NAMES).vectors.T >= MIN_NAME_SIMILARITY
    min_category_count = min(MIN_CATEGORY_SHARE * counts.sum(), counts.max())
    min_demonstratives = np.maximum(MIN_DEMONSTRATIVE_SHARE * counts, MIN_DEMONSTRATIVE_COUNT)
    nouns = [
        *compress(CATEGORY_NAMES, counts.to_numpy() @ is_category >= min_category_count),
        *cues.index[cues["demonstrative"] >= min_demonstratives][:MAX_NAME_COUNT],
    ]
    compounds = (text.rpartition(" ") for text in phrases.texts[np.unique(targets)])
    modifiers = {modifier for modifier, _, head in compounds if head in nouns}
    is_brand = (
        (cues["capitalised"] >= np.maximum(MIN_CAPITALISED_SHARE * cues["inner"], MIN_BRAND_COUNT))
        & ~cues.index.map(is_common_word).to_numpy(bool)
        & (cues["article"] <= MAX_ARTICLE_SHARE * counts)
        & ((cues["general"] >= MIN_GENERAL_SHARE * counts) | cues.index.isin(modifiers))
    )
    return list(dict.fromkeys([*nouns, *cues.index[is_brand][:MAX_NAME_COUNT], *GENERAL_NAMES]))


def _count_cues(
    findings: pd.DataFrame, phrases: Phrases, targets: np.ndarray, opinions: np.ndarray
) -> pd.DataFrame:
    """Count how each head word of the targets is used, the commonest first."""
    written = findings["target"].tolist()
    prefixes = [
        sentence.partition(target)[0][-12:]
        for target, sentence in zip(written, findings["sentence"].tolist(), strict=True)
    ]
    is_inner = np.array([bool(prefix.strip()) for prefix in prefixes], bool)
    is_title = np.array([not (text[:2].islower() or text.isupper()) for text in written], bool)
    cues = {
        "count": 1,
        "demonstrative": [bool(_DEMONSTRATIVE.search(prefix)) for prefix in prefixes],
        "article": [prefix.lower().endswith("the ") for prefix in prefixes],
        "inner": is_inner,
        "capitalised": is_title & is_inner & findings["language"].isin(["", "en"]).to_numpy(),
        "general": ~phrases.has_content[opinions],
    }
    distinct, codes = np.unique(targets, return_inverse=True)
    heads = np.array(_get_head_words(phrases, distinct), object)
    totals = pd.DataFrame(cues, dtype=int).groupby(codes).sum().groupby(heads).sum()
    return totals.sort_values("count", ascending=False, kind="stable")


def match_product_names(phrases: Phrases, targets: np.ndarray, names: list[str]) -> np.ndarray:
    """Return for each phrase whether it, or for `targets` its head, means one of `names`."""

    def match_vectors(vectors: np.ndarray, texts: list[str]) -> np.ndarray:
        return (vectors @ phrases.embed_texts(texts).T >= MIN_NAME_SIMILARITY).any(axis=1)

    is_product = phrases.texts.isin(names) | match_vectors(phrases.vectors, names)
    distinct = np.unique(targets)
    heads = embed_phrases(_get_head_words(phrases, distinct), phrases.languages[distinct].tolist())
    # A "photo app" is the app, but a "menu item" is not the item.
    head_names = [name for name in names if name not in GENERAL_NAMES]
    is_product[distinct] |= match_vectors(heads.vectors, head_names)
    return is_product


def _get_head_words(phrases: Phrases, indices: np.ndarray) -> list[str]:
    """An English noun phrase ends in its head. A phrase of another language is kept whole."""
    return [
        text.rpartition(" ")[2] if language in ("", "en") and " of " not in text else text
        for text, language in zip(phrases.texts[indices], phrases.languages[indices], strict=True)
    ]
