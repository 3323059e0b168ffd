"""Choosing the real reviews to label."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

from spacy_tbsa.corpus.editing import compute_fingerprint
from spacy_tbsa.model.findings import Findings
from spacy_tbsa.model.sentences import split_sentences
from spacy_tbsa.pipelines import load_pipeline, predict_findings

from ..data.assets import Assets
from ..data.real_reviews import Review, compute_text_hash, read_reviews

# Book and pet reviews are left out, since the cross-domain figure tests on those domains.
DOMAIN_SHARES = {
    ("apps",): 0.4,
    ("dmaste_electronics", "dmaste_fashion", "dmaste_home"): 0.15,
    ("hatn_electronics", "hatn_kitchen", "hatn_dvd"): 0.17,
    ("hotels",): 0.15,
    ("coursera",): 0.13,
}
SENTENCE_COUNTS = {"test": 1000, "dev": 500, "train": 12_000}
MAX_CHARACTERS = 700
POOL_FACTOR = 1.8


def sample_reviews(assets: Assets, output_path: Path) -> None:
    """Write JSON Lines of reviews to label: random ones for dev and test, hard ones for train."""
    unique = {compute_fingerprint(review.text): review for review in read_reviews(assets)}
    reviews = [r for r in unique.values() if len(r.text) <= MAX_CHARACTERS and _is_latin(r.text)]
    random.Random(0).shuffle(reviews)
    pipelines = [load_pipeline(name) for name in ("default", "fast")]
    items = []
    for domains, share in DOMAIN_SHARES.items():
        remaining = (review for review in reviews if review.domain in domains)
        splits = {s: _take_reviews(remaining, share * SENTENCE_COUNTS[s]) for s in ("test", "dev")}
        pool = _take_reviews(remaining, POOL_FACTOR * share * SENTENCE_COUNTS["train"])
        predictions = [predict_findings(nlp, [r.text for r in pool]) for nlp in pipelines]
        difficulty = {
            row[0]: _compute_difficulty(*row) for row in zip(pool, *predictions, strict=True)
        }
        hardest = sorted(pool, key=difficulty.__getitem__, reverse=True)
        splits["train"] = _take_reviews(hardest, share * SENTENCE_COUNTS["train"])
        items += [
            {"hash": compute_text_hash(review.text), "split": split, **review._asdict()}
            for split, chosen in splits.items()
            for review in chosen
        ]
    output_path.write_text("".join(json.dumps(item) + "\n" for item in items))


def _is_latin(text: str) -> bool:
    return 2 * sum(character.isascii() and character.isalpha() for character in text) > len(text)


def _take_reviews(reviews: Iterable[Review], sentence_count: float) -> list[Review]:
    taken = []
    for review in reviews:
        taken.append(review)
        sentence_count -= len(split_sentences(review.text))
        if sentence_count <= 0:
            break
    return taken


def _compute_difficulty(review: Review, first: Findings, second: Findings) -> float:
    """The two models' disagreement, plus 0.5 if nothing is found or it contradicts the stars."""
    targets = [{target[:3] for target in findings.targets} for findings in (first, second)]
    disagreement = len(targets[0] ^ targets[1]) / (1 + len(targets[0] | targets[1]))
    labels = [target.label for target in first.targets]
    balance = labels.count("positive") - labels.count("negative")
    contradicts_stars = review.stars in (1, 5) and balance * ((review.stars or 3) - 3) <= 0
    return disagreement + 0.5 * (contradicts_stars or not labels)
