"""The labelled sets by name. docs/training.md credits their authors."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import replace

from spacy_tbsa.corpus.editing import compute_fingerprint
from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.corpus.research_formats import (
    parse_tagged,
    parse_triplets,
    read_semeval,
    read_tsa_md,
)
from spacy_tbsa.errors import TbsaError

from .assets import Assets, read_lines
from .real_reviews import read_real_labels
from .roast import ENGLISH_DOMAINS, HINDI_DOMAIN, read_roast

SPLITS = ("train", "dev", "test")
TAGGED = ("laptop14", "rest14", "rest15", "rest16", "rest_total")
TWITTER = tuple(f"twitter{fold}" for fold in range(1, 11))
SEMEVAL_2014 = {"laptop14_xml": "Laptop", "rest14_xml": "Restaurants"}
SEMEVAL_2016 = {"es": "spanish", "en": "english", "nl": "dutch", "ru": "russian"}
FOREIGN_SEMEVAL = ("rest16_es", "rest16_nl", "rest16_ru")
# The corpus directories in which every opinion and request is marked.
COMPLETE_DIRECTORIES = frozenset({"complete", "multilingual", "languages", "dev"})
DMASTE = ("beauty", "electronics", "fashion", "home", "book", "pet")
NAMES = (
    "own",
    "real",
    *TAGGED,
    *TWITTER,
    *SEMEVAL_2014,
    *(f"rest16_{language}" for language in SEMEVAL_2016),
    *(f"dmaste_{domain}" for domain in DMASTE),
    *(f"roast_{domain}" for domain in (*ENGLISH_DOMAINS, HINDI_DOMAIN)),
    "polish",
    "mams",
    "tsa_md",
)


def load_split(assets: Assets, name: str, split: str) -> list[Record]:
    """Return a `split` of the set `name`. A set without a dev split gives a tenth of train."""
    if name not in NAMES:
        raise TbsaError(f"There is no data set {name!r}. Choose from {', '.join(NAMES)}.")
    if name == "own":
        pattern = "behaviour/*.txt" if split == "test" else "sentences/*.txt"
        return _select_split(read_corpus(assets, pattern), split, one_in=16)
    if name == "real":
        return read_real_labels(assets, split)
    if name.startswith("roast_"):
        return [record for record, _ in read_roast(assets, name.removeprefix("roast_"), split)]
    if name == "polish":
        lines = _read_set_lines(assets, "/polish_*_list.txt")
        records = [parse_triplets(re.sub(r"(####\s*)+", "####", line)) for line in lines]
        # The set has no splits, so a tenth of it serves as test and nothing as dev.
        return [] if split == "dev" else _select_split(records, "dev" if split == "test" else split)
    if name in TAGGED:
        return [*map(parse_tagged, _read_set_lines(assets, f"/data/{name}/{split}.txt"))]
    if name.startswith("dmaste_"):
        domain = name.removeprefix("dmaste_")
        return [*map(parse_triplets, _read_set_lines(assets, f"/dataset/{domain}/{split}.txt"))]
    if name == "mams":
        return _read_semeval_set(assets, f"MAMS-ATSA/raw/{'val' if split == 'dev' else split}.xml")
    if name == "tsa_md":
        return [r for path in assets.fetch(f"TSA-MD.{split}.json") for r in read_tsa_md(path)]
    source_split = "test" if split == "test" else "train"
    if name in TWITTER:
        return _select_split(
            map(parse_tagged, _read_set_lines(assets, f"/{name}_{source_split}.txt")), split
        )
    if name in SEMEVAL_2014:
        records = _read_semeval_set(assets, f"/{SEMEVAL_2014[name]}*_{source_split.title()}_*.xml")
        if split == "test":
            return records
        dev = {
            compute_fingerprint(r.text)
            for r in load_split(assets, name.removesuffix("_xml"), "dev")
        }
        return [r for r in records if (compute_fingerprint(r.text) in dev) == (split == "dev")]
    language = SEMEVAL_2016[name.removeprefix("rest16_")]
    return _select_split(
        _read_semeval_set(assets, f"restaurants_{source_split}_{language}.xml"), split
    )


def read_corpus(assets: Assets, pattern: str) -> list[Record]:
    """Return the records of the project's corpus files that match `pattern`."""
    return [
        parse_markup(line, complete=not COMPLETE_DIRECTORIES.isdisjoint(path.parts[-3:]))
        for path in sorted(assets.corpus.glob(pattern))
        for line in read_lines(path)
    ]


def convert_neutral_to_mentions(record: Record) -> Record:
    """For sets that label every aspect, whose neutral means that nothing was said about it."""
    return replace(
        record,
        targets=tuple(t for t in record.targets if t.polarity != "neutral"),
        mentions=tuple((t.start, t.end) for t in record.targets if t.polarity == "neutral"),
    )


def _select_split(records: Iterable[Record], split: str, one_in: int = 10) -> list[Record]:
    def is_dev(record: Record) -> bool:
        # By the opening words, which keeps most minimal pairs and retweets on one side.
        opening = " ".join(re.findall(r"\w+", record.text.lower())[:3])
        return zlib.crc32(opening.encode()) % one_in == 0

    return [record for record in records if split == "test" or is_dev(record) == (split == "dev")]


def _read_set_lines(assets: Assets, pattern: str) -> list[str]:
    return [line for path in assets.fetch(pattern) for line in read_lines(path)]


def _read_semeval_set(assets: Assets, pattern: str) -> list[Record]:
    return [record for path in assets.fetch(pattern) for record in read_semeval(path)]
