"""Real reviews, and the project's model-written labels on them, stored by hash in corpus/real."""

import hashlib
import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from python_calamine import load_workbook

from spacy_tbsa.corpus.records import Opinion, Record, Target

from .assets import Assets, read_lines
from .roast import read_roast, restore_typing

STAR_REVIEW_COUNT = 300


class Review(NamedTuple):
    text: str
    domain: str
    stars: int | None = None


def compute_text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_app_reviews(assets: Assets) -> Iterator[Review]:
    for path in assets.fetch("_review_level.xlsx"):
        header, *rows = load_workbook(path).get_sheet_by_index(0).to_python()
        column = header.index("Content")
        yield from (Review(str(row[column]).strip(), "apps") for row in rows if row[column])


def read_amazon_reviews(assets: Assets) -> Iterator[Review]:
    """Yield DMASTE's unlabelled reviews, then HATN's, which tell only high stars from low."""
    for path in assets.fetch("/amazon/*.txt"):
        for stars, _, tokens in (line.partition("####") for line in read_lines(path)):
            text = html.unescape(re.sub(r"& # (\d+) ;", r"&#\1;", tokens))
            yield Review(restore_typing(text), f"dmaste_{path.stem}", int(float(stars)))
    for path in assets.fetch("/raw_data/*"):
        domain, stars_bound = f"hatn_{path.parent.name}", 5 if "positive" in path.name else 1
        yield from (Review(line.strip(), domain, stars_bound) for line in read_lines(path))


def read_reviews(assets: Assets) -> list[Review]:
    """Return the reviews whose licences let bundled weights learn from them."""
    roast = [
        Review(record.text, domain)
        for domain in ("hotels", "coursera")
        for record, _ in read_roast(assets, domain, "train")
    ]
    return [*read_app_reviews(assets), *read_amazon_reviews(assets), *roast]


def read_real_labels(assets: Assets, split: str) -> list[Record]:
    """Return the labelled reviews of `split`, each joined to its text by hash."""
    texts = {compute_text_hash(review.text): review.text for review in read_reviews(assets)}
    return [
        Record(
            texts[item["hash"]],
            tuple(
                Target(span[0], span[1], span[2], _parse_link(span[3:])) for span in item["targets"]
            ),
            opinions=tuple(
                Opinion(span[0], span[1], span[2], _parse_link(span[3:]))
                for span in item["opinions"]
            ),
            requests=tuple((start, end) for start, end in item["requests"]),
        )
        for item in map(json.loads, read_lines(assets.corpus / "real" / f"{split}.jsonl"))
    ]


def _parse_link(offsets: list[int]) -> tuple[int, int] | None:
    return (offsets[0], offsets[1]) if offsets else None


def select_star_reviews(assets: Assets, stars: int) -> list[str]:
    """Return the DMASTE reviews with so many `stars` that are held out to test agreement."""
    paths = assets.corpus.glob("real/*.jsonl")
    labelled = {json.loads(line)["hash"] for path in paths for line in read_lines(path)}
    texts = {
        compute_text_hash(review.text): review.text
        for review in read_reviews(assets)
        if review.stars == stars and review.domain.startswith("dmaste_")
    }
    return [texts[key] for key in sorted(texts.keys() - labelled)[:STAR_REVIEW_COUNT]]
