"""Whether a text keeps its result when it is typed another way."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from statistics import mean

from spacy.language import Language

from spacy_tbsa.corpus.editing import compute_fingerprint
from spacy_tbsa.extensions import get_findings

_SENTENCE_GAP = re.compile(r"(?<=[a-zA-Z][.!?;]) +(?=[a-zA-Z])")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("a"), ord("z") + 1)}

# For each kind, the clean form of a text and its typed form.
VARIANTS: dict[str, Callable[[str], tuple[str, str]]] = {
    "no space after punctuation": lambda text: (text, _SENTENCE_GAP.sub("", text)),
    "HTML line break": lambda text: (text, _SENTENCE_GAP.sub("<br />", text)),
    "non-breaking space entity": lambda text: (text, text.replace(" ", "&nbsp;", 3)),
    "apostrophe entity": lambda text: (text, text.replace("'", "&#39;")),
    "emoji without spaces": lambda text: (text.replace(". ", " 🔥 "), text.replace(". ", "🔥")),
    "URL": lambda text: (text, _SENTENCE_GAP.sub(" https://example.com/a?b=1 ", text, count=1)),
    "full-width letters": lambda text: (text, text.translate(_FULL_WIDTH)),
    "curly quotes": lambda text: (text, text.replace("'", "’").replace('"', "”")),
    "upper case": lambda text: (text, text.upper()),
}


def measure_typing_stability(nlp: Language, texts: Sequence[str]) -> dict[str, float]:
    """For each kind of typing, return the share of the changed `texts` that keep their result."""
    stability = {}
    for name, create_pair in VARIANTS.items():
        pairs = [pair for pair in map(create_pair, texts) if pair[0] != pair[1]]
        clean, typed = ([*_describe_findings(nlp, [pair[i] for pair in pairs])] for i in (0, 1))
        stability[name] = mean([a == b for a, b in zip(clean, typed, strict=True)] or [1.0])
    return stability


def _describe_findings(nlp: Language, texts: list[str]) -> list[list[tuple[int, str, str]]]:
    def normalize_span(words: str) -> str:
        words = re.sub(r"<br />|https://\S+", "", words)
        return compute_fingerprint(unicodedata.normalize("NFKC", html.unescape(words)))

    return [
        [
            (kind, label, normalize_span(text[start:end]))
            for kind, group in enumerate(get_findings(doc))
            for start, end, label, _, _ in group
        ]
        for text, doc in zip(texts, nlp.pipe(texts), strict=True)
    ]
