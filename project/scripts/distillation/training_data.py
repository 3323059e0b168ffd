"""The data behind the bundled models: only sets without non-commercial terms."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, islice
from pathlib import Path

from spacy_tbsa.corpus.editing import join_records, split_record
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.model.sentences import split_sentences

from ..data import datasets
from ..data.assets import Assets, read_lines
from ..data.datasets import convert_neutral_to_mentions, load_split, read_corpus
from ..data.real_reviews import read_reviews, select_star_reviews
from ..data.roast import ENGLISH_DOMAINS
from ..data.unlabelled import HeldOut
from .augmentation import Recombiner, swap_targets, translate_spans
from .shards import write_records

PASSAGE_WORDS = 48
SHARD_SIZE = 20_000
RECOMBINED_PER_RECORD = 5
SWAPPED_PER_FOREIGN_SENTENCE = 5
TRANSLATED_PER_LANGUAGE = 4000
# The opening of a long review has more opinions than the plot summary that follows it.
MAX_PASSAGES = {"hatn_books": 2, "hatn_dvd": 2, "hatn_video": 2, "dmaste_book": 4}
# Each copy of a review is cut into other passages.
COPY_COUNTS = {"apps": 3, "hotels": 2, "coursera": 2, "own": 4}


def write_training_data(assets: Assets, output_directory: Path) -> None:
    """Write labelled shards to `gold/`, and the text for the teachers to label to `text/`.

    A gold shard is named `SOURCE-SET.npz`, where sets of one source share a guideline.
    """
    generator, held_out = random.Random(0), create_held_out(assets)
    gold = {name: [*held_out.remove_from(r)] for name, r in _load_gold_sets(assets).items()}
    foreign = {
        path.name: [*held_out.remove_from(read_corpus(assets, f"multilingual/{path.name}/*.txt"))]
        for path in sorted(assets.corpus.glob("multilingual/*"))
    }
    gold["own-foreign"] = [record for records in foreign.values() for record in records]
    translated = [*_translate_records(assets, foreign, gold, generator)]
    for name, records in {**gold, "own-translated": translated[::8]}.items():
        if name in ("own-sentences", "own-contrasts"):
            records = [*_join_as_reviews(records, generator)]
        elif name in ("own-real", "own-complete", "own-foreign"):
            # Users send single sentences as well as whole reviews.
            records = [*records, *(part for record in records for part in split_record(record))]
        write_records(output_directory / "gold" / f"{name}.npz", records)
    texts = {
        "english": _create_english_text(assets, gold, generator),
        "foreign": [*translated, *_create_foreign_text(foreign, gold, generator)],
    }
    for name, records in texts.items():
        records = [Record(r.text, mentions=r.mentions) for r in held_out.remove_from(records)]
        generator.shuffle(records)
        print(f"{name}: {len(records):,} texts, {sum(len(r.text) for r in records):,} characters")
        for index, shard in enumerate(batched(records, SHARD_SIZE)):  # noqa: B911
            write_records(output_directory / "text" / f"{name}-{index:03}.npz", shard)


def create_held_out(assets: Assets) -> HeldOut:
    """Return every dev and test sentence that scores a bundled model or its teacher."""
    names = [name for name in datasets.NAMES if name not in ("mams", "tsa_md", *datasets.TWITTER)]
    texts = [record.text for record in read_corpus(assets, "behaviour/*/*.txt")]
    texts += [text for stars in (1, 5) for text in select_star_reviews(assets, stars)]
    return HeldOut(assets, names, ["dev", "test"], texts)


def _load_gold_sets(assets: Assets) -> dict[str, list[Record]]:
    """Book and pet reviews have no training split, so they stay unseen."""

    def load_train(*names: str) -> list[Record]:
        return [record for name in names for record in load_split(assets, name, "train")]

    return {
        "own-real": load_train("real"),
        "own-complete": read_corpus(assets, "complete/*.txt"),
        "own-sentences": load_train("own"),
        "own-contrasts": read_corpus(assets, "contrasts/*.txt"),
        "dmaste-all": load_train(*(f"dmaste_{domain}" for domain in datasets.DMASTE)),
        "roast-english": load_train(*(f"roast_{domain}" for domain in ENGLISH_DOMAINS)),
        "roast-hindi": load_train("roast_phones_hindi"),
        "polish-all": load_train("polish"),
        "mams-all": [*map(convert_neutral_to_mentions, load_train("mams"))],
        "tsa_md-all": load_train("tsa_md"),
    }


def _create_english_text(
    assets: Assets, gold: dict[str, list[Record]], generator: random.Random
) -> list[Record]:
    own = [line for path in assets.corpus.glob("unlabelled/*.txt") for line in read_lines(path)]
    reviews = [(review.text, review.domain) for review in read_reviews(assets)]
    reviews += [(text, "own") for text in sorted([*own, *(r.text for r in gold["own-complete"])])]
    reviews += [(r.text, "") for name in ("dmaste-all", "roast-english") for r in gold[name]]
    passages = [
        passage
        for text, domain in reviews
        for _ in range(COPY_COUNTS.get(domain, 1))
        for passage in islice(_cut_passages(text, generator), MAX_PASSAGES.get(domain, 8))
    ]
    sentences = _split_records(
        record for name, records in gold.items() if name in _RECOMBINED_SETS for record in records
    )
    recombined = islice(Recombiner(sentences, generator), RECOMBINED_PER_RECORD * len(sentences))
    return [*map(Record, dict.fromkeys(passages)), *sentences, *recombined]


_RECOMBINED_SETS = ("own-real", "own-complete", "own-sentences", "own-contrasts", "mams-all")


def _create_foreign_text(
    foreign: dict[str, list[Record]], gold: dict[str, list[Record]], generator: random.Random
) -> Iterator[Record]:
    for records in foreign.values():
        sentences = _split_records(records)
        targets = [r.text[target.start : target.end] for r in records for target in r.targets]
        choose_target = partial(generator.choice, targets or [""])
        swapped = [
            swap_targets(record, choose_target, generator)
            for record in sentences * SWAPPED_PER_FOREIGN_SENTENCE
        ]
        generator.shuffle(swapped)
        yield from records
        yield from _join_as_reviews([*sentences, *swapped], generator)
    for record in (*gold["roast-hindi"], *gold["polish-all"]):
        yield from map(Record, _cut_passages(record.text, generator))


def _translate_records(
    assets: Assets,
    languages: Iterable[str],
    gold: dict[str, list[Record]],
    generator: random.Random,
) -> Iterator[Record]:
    """English sentences whose targets and opinions are in another language."""
    sentences = _split_records([*gold["own-real"], *gold["own-complete"], *gold["own-sentences"]])
    for language in languages:
        lines = read_lines(assets.corpus / "multilingual" / language / "lexicon.tsv")
        lexicon = {word: translation for word, _, translation in (s.partition("\t") for s in lines)}
        shuffled = generator.sample(sentences, len(sentences))
        pairs = ((r, translate_spans(r, lexicon, generator, 0.8)) for r in shuffled)
        yield from islice(
            (new for old, new in pairs if new.text != old.text), TRANSLATED_PER_LANGUAGE
        )


def _split_records(records: Iterable[Record]) -> list[Record]:
    return [sentence for record in records for sentence in split_record(record)]


def _join_as_reviews(records: Sequence[Record], generator: random.Random) -> Iterator[Record]:
    """Join about half of the sentences to others from nearby, as a window would hold them."""
    order = sorted(range(len(records)), key=lambda index: index + generator.uniform(0, 200))
    while order:
        size = min(len(order), generator.choice((1, 1, 1, 1, 1, 2, 3)))
        yield join_records([records[order.pop()] for _ in range(size)])


def _cut_passages(text: str, generator: random.Random) -> Iterator[str]:
    """Single sentences and runs that about fill a window, since users send both."""
    sentences = split_sentences(text)
    while sentences:
        passage, budget = sentences.pop(0), generator.choice((0, PASSAGE_WORDS, PASSAGE_WORDS))
        while sentences and passage.count(" ") + sentences[0].count(" ") < budget:
            passage += " " + sentences.pop(0)
        if passage.count(" ") < 2 * PASSAGE_WORDS:
            yield passage
