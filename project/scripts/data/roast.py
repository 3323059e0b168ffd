"""ROAST (Chebolu et al. 2024): tokenised reviews, labelled with strings that have no offsets."""

import ast
import re

from spacy_tbsa.corpus.markup import find_nearest_occurrence
from spacy_tbsa.corpus.records import Offsets, Opinion, Record, Target
from spacy_tbsa.corpus.research_formats import detokenize
from spacy_tbsa.model.findings import POLARITIES

from .assets import Assets, read_lines

ENGLISH_DOMAINS = ("amazon_ff", "coursera", "hotels", "phones_eng")
HINDI_DOMAIN = "phones_hindi"
IMPLICIT = "NULL"

type Categories = dict[Offsets, list[str]]


def read_roast(assets: Assets, domain: str, split: str) -> list[tuple[Record, Categories]]:
    """Return each review, with the "entity attribute" categories of its targets and opinions."""
    paths = assets.fetch(f"/{domain}/quads/{split}.txt")
    return [_parse_review(line) for path in paths for line in read_lines(path)]


def restore_typing(tokens: str) -> str:
    """Return tokenised text about as it was typed."""
    text = re.sub(r"(?<=\w) (['’]) (?=(?:s|t|re|ve|ll|d|m)\b)", r"\1", tokens)
    text = re.sub(r"(?<=\d) \. (?=\d)", ".", text)
    text = re.sub(r"(?<=\w) - (?=[a-z\d])", "-", text)
    return detokenize(text).replace(" n't", "n't").replace("( ", "(").replace("$ ", "$")


def _parse_review(line: str) -> tuple[Record, Categories]:
    tokens, _, quads = line.rpartition("####")
    text = restore_typing(tokens)
    targets: list[Target] = []
    opinions: dict[Offsets, Opinion] = {}
    categories: Categories = {}
    cursor = 0
    for target_words, category, polarity, opinion_words in ast.literal_eval(quads):
        # Labels are in text order, so a repeated opinion is the one nearest to the last label.
        opinion = _locate(opinion_words, text, (cursor, cursor))
        target = _locate(target_words, text, opinion or (cursor, cursor))
        if target and opinion:
            opinion = _locate(opinion_words, text, target)
        if polarity not in POLARITIES or (target is None and target_words != IMPLICIT):
            continue
        if target:
            targets.append(Target(*target, polarity, opinion))
        if opinion:
            opinions.setdefault(opinion, Opinion(*opinion, polarity, target))
        for span in filter(None, (target, opinion)):
            categories.setdefault(span, []).append(category)
        cursor = (opinion or target or (0, cursor))[1]
    return Record(text, tuple(targets), opinions=tuple(sorted(opinions.values()))), categories


def _locate(tokens: str, text: str, anchor: Offsets) -> Offsets | None:
    if tokens == IMPLICIT or not tokens.strip():
        return None
    try:
        return find_nearest_occurrence(restore_typing(tokens), text, anchor)
    except ValueError:
        return None
