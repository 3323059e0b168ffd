"""How well topics agree with ROAST's gold categories."""

from statistics import mean

import pandas as pd

from spacy_tbsa import analyze, assign_topics
from spacy_tbsa.analysis.targets import normalize_phrase
from spacy_tbsa.corpus.records import Offsets, Record

from ..data.assets import Assets
from ..data.roast import ENGLISH_DOMAINS, Categories, read_roast
from ..results import write_result

TOPIC_COUNT = 20


def measure_topics(assets: Assets, split: str = "test") -> None:
    """Record the purity of the topics of the `default` model's findings on ROAST's `split`."""
    scores: dict[str, dict[str, dict[str, float]]] = {"Topics": {}, "Equal targets": {}}
    for domain in ENGLISH_DOMAINS:
        reviews = read_roast(assets, domain, split)
        results = assign_topics(analyze([review.text for review, _ in reviews]))
        categories = find_gold_categories(results, reviews)
        targets = results["target"].fillna("").map(normalize_phrase)
        scores["Topics"][domain] = compute_purity(results["topic"], categories)
        scores["Equal targets"][domain] = compute_purity(targets, categories)
    for grouping, by_domain in scores.items():
        means = {
            level: mean(purity[level] for purity in by_domain.values())
            for level in ("entity", "attribute")
        }
        write_result(
            "topics" if split == "test" else f"topics_{split}", grouping, means | by_domain
        )


def find_gold_categories(
    results: pd.DataFrame, reviews: list[tuple[Record, Categories]]
) -> pd.Series:
    """Return the category of the gold span that each result overlaps, or None.

    A gold target with several categories gives the one of the gold opinion that the result names.
    """

    def find_category(row: int, start: int, end: int, opinion: object) -> str | None:
        review, categories = reviews[row - 1]
        overlaps: dict[Offsets, int] = {
            span: min(end, span[1]) - max(start, span[0]) for span in categories
        }
        span = max(overlaps, key=overlaps.__getitem__, default=None)
        if span is None or overlaps[span] <= 0:
            return None
        for gold in review.opinions or ():
            words = review.text[gold.start : gold.end]
            is_named = isinstance(opinion, str) and (opinion in words or words in opinion)
            if gold.target == span and is_named:
                return categories[gold.start, gold.end][0]
        return categories[span][0]

    findings = results.loc[results["start"].notna(), ["row", "start", "end", "opinion"]]
    found = [find_category(*finding) for finding in findings.itertuples(index=False)]
    return pd.Series(found, index=findings.index, dtype="str").reindex(results.index)


def compute_purity(topics: pd.Series, categories: pd.Series) -> dict[str, float]:
    """Return the share of findings that lie in a large topic and have its commonest category."""
    largest = topics.value_counts().index[:TOPIC_COUNT]
    is_scored = categories.notna() & topics.isin(largest)
    levels = {"entity": categories.str.split().str[0], "attribute": categories}
    return {
        level: pd.crosstab(topics[is_scored], gold[is_scored]).max(axis=1).sum() / gold.count()
        for level, gold in levels.items()
    }
