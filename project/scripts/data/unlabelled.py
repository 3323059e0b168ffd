"""Unlabelled text, and keeping dev and test sentences out of training."""

import csv
from collections.abc import Iterable, Iterator

from spacy_tbsa.corpus.editing import compute_fingerprint, join_records, split_record
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.model.sentences import split_sentences

from .assets import Assets, read_lines
from .datasets import load_split
from .real_reviews import read_amazon_reviews
from .roast import restore_typing

PAPER_EXAMPLE = "The hard drive still works well but the left mouse button is broken"


class HeldOut:
    """The texts and sentences of the `splits` of the sets in `names`, and of `extra_texts`."""

    def __init__(
        self,
        assets: Assets,
        names: Iterable[str],
        splits: Iterable[str],
        extra_texts: Iterable[str] = (),
    ) -> None:
        texts = [r.text for split in splits for n in names for r in load_split(assets, n, split)]
        texts += [*extra_texts, PAPER_EXAMPLE]
        sentences = [sentence for text in texts for sentence in split_sentences(text)]
        self._fingerprints = {*map(compute_fingerprint, [*texts, *sentences])} - {""}

    def __contains__(self, text: str) -> bool:
        return compute_fingerprint(text) in self._fingerprints

    def remove_from(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield `records` without their held-out sentences."""
        for record in records:
            if record.text in self:
                continue
            if not any(sentence in self for sentence in split_sentences(record.text)):
                yield record
            elif kept := [part for part in split_record(record) if part.text not in self]:
                yield join_records(kept)


def read_all_text(assets: Assets) -> Iterator[str]:
    """Yield every unlabelled text. For benchmarks only: some of it is under stricter terms."""
    yield from (review.text for review in read_amazon_reviews(assets))
    for path in [*assets.fetch("/data/yelp/*"), *assets.fetch("_text.txt")]:
        yield from read_lines(path)
    for path in assets.fetch("/dat/dsc/*.tsv"):
        yield from (restore_typing(line.partition("\t")[0]) for line in read_lines(path))
    for path in assets.fetch("SubjQA/*/splits/*.csv"):
        with path.open(encoding="utf8", newline="") as file:
            reviews = dict.fromkeys(row["review"] for row in csv.DictReader(file))
        yield from (review.removesuffix("ANSWERNOTFOUND") for review in reviews)
