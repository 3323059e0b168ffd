"""Building the word list by which `analyze` recognises English without a language identifier."""

import importlib
from collections import Counter
from pathlib import Path

from spacy_tbsa.files import write_file_atomically
from spacy_tbsa.inference.language import SHARED_MARK, WORD_LIST_PATH, split_words

from .assets import Assets, read_lines
from .datasets import read_corpus
from .real_reviews import read_amazon_reviews

MIN_REVIEW_COUNT = 10
MIN_CORPUS_COUNT = 2
MIN_STOP_WORD_COUNT = 8
# Languages in Latin script, supported or not, for which spaCy lists stop words.
STOP_WORD_LANGUAGES = "es fr de it pt nl pl tr id tl sv da nb fi cs ro hu hr".split()  # noqa: SIM905


def write_english_words(assets: Assets, path: Path = WORD_LIST_PATH) -> None:
    """Write the words that are frequent in English reviews to `path`, with shared ones marked."""
    review_counts = Counter(
        word for review in read_amazon_reviews(assets) for word in set(split_words(review.text))
    )
    texts = [record.text for record in read_corpus(assets, "sentences/*.txt")]
    texts += [line for file in assets.corpus.glob("unlabelled/*.txt") for line in read_lines(file)]
    corpus_counts = Counter(word for text in texts for word in set(split_words(text)))
    words = {word for word, count in review_counts.items() if count >= MIN_REVIEW_COUNT}
    words |= {word for word, count in corpus_counts.items() if count >= MIN_CORPUS_COUNT}
    stop_words = {
        word
        for language in STOP_WORD_LANGUAGES
        for word in importlib.import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
    }
    # A word such as "de" or "la" is better evidence of another language than of English.
    words -= {word for word in stop_words if corpus_counts[word] < MIN_STOP_WORD_COUNT}
    shared_words = stop_words | {
        word
        for file in assets.corpus.glob("multilingual/*/lexicon.tsv")
        for line in read_lines(file)
        for word in split_words(line.split("\t")[-1])
    }
    lines = [
        word + SHARED_MARK * (word in shared_words or len(word) < 3)
        for word in sorted(filter(str.isascii, words))
    ]
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text("\n".join(lines) + "\n", encoding="ascii")
