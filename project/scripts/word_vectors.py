"""Building the word table of `spacy_tbsa.pretrained.embeddings`, which topics are made from.

A word's vector is a sentence encoder's output for the word alone. Unlike the encoder's input
embeddings, it puts "overpriced" near "price" and "laggy" near "slow".
"""

import re
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from transformers import AutoModel, AutoTokenizer

from spacy_tbsa.pretrained.embeddings import (
    NON_CONTENT_WEIGHT,
    UNSPACED_SCRIPTS,
    embed_word_pieces,
    normalize_rows,
    split_words,
)

from .data.assets import Assets, read_lines
from .data.real_reviews import read_reviews
from .data.roast import read_roast
from .phrase_tuning import read_phrase_groups, tune_vectors

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER_LANGUAGES = ("es", "fr", "de", "it", "pt", "nl", "pl", "ru", "tr", "hi", "zh", "ja")
WIDTH = 128
BATCH_SIZE = 256
MIN_WORD_COUNT = 8
# The project's own corpus is small, but it covers domains that the real reviews lack.
CORPUS_WEIGHT = 5
ZIPF_OFFSET = 200
MIN_PROPER_RATIO = 0.3
MIN_STEM_SIMILARITY = 0.4
NEIGHBOR_CANDIDATE_COUNT = 14_000
NEIGHBOR_COUNT = 3
NEIGHBOR_TEMPERATURE = 0.03
# Without these, a translation is the stem of its inflected forms.
FINAL_VOWELS = "aeiouyаеиоуыяь"

# A linear probe extends these prototypes to the vocabulary.
GENERAL_PROTOTYPES = split_words(
    "good great excellent amazing nice best perfect superb fabulous love loved like enjoy happy "
    "satisfied recommend bad terrible worst poor awful hate disappointed sucks useless garbage "
    "annoying frustrating stupid luv "
    "okay decent favorite complaints thanks stars "
    "very really highly absolutely definitely totally pretty overall"
)
PROBE_WORD_COUNT = 6000
PROTOTYPE_WEIGHT = 30
MIN_GENERAL_SCORE = 0.31
# These say that a phrase is a request or a complaint, and not what it is about.
FRAMING_PROTOTYPES = split_words(
    "add fix fixed need want bring allow able keeps problem issue buy use way"
)
MIN_FRAMING_SIMILARITY = 0.8

_INFLECTIONS = (("(e?s|ed|ing)$", ""), ("(es|ed|ing)$", "e"), ("ie[sd]$", "y"))
_FOREIGN_PIECE = re.compile(
    "▁[a-zàáâãäçèéêëìíîïñòóôõöùúûüßœąćęłńśźżğış]{3,}|▁[а-яё]{3,}|▁[\u0900-\u0963]{2,}"
    f"|▁?[{UNSPACED_SCRIPTS}]+"
)
# In a script without spaces, the marked targets are the only known words.
_CORPUS_WORD = re.compile(
    rf"(?<=\[)[{UNSPACED_SCRIPTS}]+(?=\|)|(?:[^\W\d_{UNSPACED_SCRIPTS}]|[\u0900-\u0963])+"
)


def build_word_vectors(assets: Assets, output: Path) -> None:
    """Write the table to `output`, from the text in `assets` that bundled models may use."""
    texts = _read_english_texts(assets)
    words = _list_frequent_words(texts)
    outputs = encode_words(ENGLISH_ENCODER, words)
    outputs -= outputs.mean(axis=0)
    components = np.linalg.eigh(outputs.T @ outputs).eigenvectors[:, : -WIDTH - 1 : -1]
    vectors = normalize_rows(outputs @ components)
    pieces = embed_word_pieces(words)
    is_content = _find_content_words(words, vectors, pieces)
    vectors = _blend_inflections(words, _remove_common_directions(vectors, is_content))
    domains = read_phrase_groups(assets.corpus.glob("topics/*.txt"))
    table = tune_vectors(words, vectors, np.where(is_content, 1, NON_CONTENT_WEIGHT), domains)
    scales = 127 / np.abs(table.vectors).max(axis=1, keepdims=True).clip(1e-9)
    padding = (0, len(table.keys) - len(words))
    tensors = {
        "english.words": _pack_words(table.keys),
        "english.vectors": (table.vectors * scales).round().astype(np.int8),
        "english.weights": table.weights.astype(np.float16),
        "english.is_content": np.pad(is_content, padding),
        "english.is_proper": np.pad(_find_proper_nouns(words, texts), padding),
        "projection": _fit_ridge(pieces, table.vectors[: len(words)], np.ones(len(words)), 1),
        **_link_foreign_words(assets, words, is_content),
    }
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(save({key: np.ascontiguousarray(v) for key, v in tensors.items()}))


def encode_words(encoder_name: str, words: list[str]) -> np.ndarray:
    """Return the normalised mean output of the encoder `encoder_name` for each of `words`."""
    tokenizer = AutoTokenizer.from_pretrained(encoder_name)
    encoder = AutoModel.from_pretrained(encoder_name).eval()
    order = np.argsort([len(ids) for ids in tokenizer(words)["input_ids"]], kind="stable")
    vectors = np.zeros((len(words), encoder.config.hidden_size), np.float32)
    for start in range(0, len(words), BATCH_SIZE):
        batch = order[start : start + BATCH_SIZE]
        inputs = tokenizer([words[index] for index in batch], padding=True, return_tensors="pt")
        with torch.inference_mode():
            states = encoder(**inputs).last_hidden_state
        vectors[batch] = (states * inputs["attention_mask"][..., None]).sum(dim=1).numpy()
    return normalize_rows(vectors)


def _read_english_texts(assets: Assets) -> list[str]:
    texts = [review.text for review in read_reviews(assets)]
    for domain in ("amazon_ff", "phones_eng"):
        texts += [record.text for record, _ in read_roast(assets, domain, "train")]
    for name in ("sentences", "unlabelled", "contrasts", "topics"):
        for path in (assets.corpus / name).glob("*.txt"):
            texts += read_lines(path) * CORPUS_WEIGHT
    return texts


def _find_proper_nouns(words: list[str], texts: list[str]) -> np.ndarray:
    """Return for each of `words` whether it is often capitalised inside a sentence."""
    counts = Counter(re.findall(r"(?<=[a-z] )[A-Za-z]+", "\n".join(texts)))
    capitals = np.array([counts[word.capitalize()] for word in words])
    return capitals > MIN_PROPER_RATIO * np.array([counts[word] for word in words])


def _list_frequent_words(texts: list[str]) -> list[str]:
    counts = Counter(word for text in texts for word in set(split_words(text)))
    words = (word for word, count in counts.items() if count >= MIN_WORD_COUNT)
    return sorted(
        (word for word in words if word.isascii() and not word.isdigit()),
        key=lambda word: (-counts[word], word),
    )


def _find_content_words(words: list[str], vectors: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    features = np.hstack([vectors, pieces])
    features -= features[:PROBE_WORD_COUNT].mean(axis=0)
    is_prototype = np.isin(words, GENERAL_PROTOTYPES)
    labels = is_prototype[:PROBE_WORD_COUNT]
    weights = np.where(labels, PROTOTYPE_WEIGHT, 1)
    centered = labels - np.average(labels, weights=weights)
    probe = _fit_ridge(features[:PROBE_WORD_COUNT], centered, weights, penalty=PROTOTYPE_WEIGHT)
    is_general = is_prototype | (features @ probe >= MIN_GENERAL_SCORE)
    framing = vectors[np.isin(words, FRAMING_PROTOTYPES)]
    is_framing = (vectors @ framing.T).max(axis=1) >= MIN_FRAMING_SIMILARITY
    negations = {word for word in words if word.endswith("'t")}
    stop_words = {*_load_stop_words("en"), *negations, *(w.replace("'", "") for w in negations)}
    is_function = [word in stop_words or len(word) == 1 for word in words]
    return ~(is_general | is_framing | is_function)


def _remove_common_directions(vectors: np.ndarray, is_content: np.ndarray) -> np.ndarray:
    """Project out the mean non-content word and the mean word, which make vague words similar."""
    frequencies = 1 / (np.arange(len(vectors)) + ZIPF_OFFSET)
    means = np.stack([(frequencies * ~is_content) @ vectors, frequencies @ vectors], axis=1)
    basis = np.linalg.qr(means).Q
    return normalize_rows(vectors - vectors @ basis @ basis.T)


def _blend_inflections(words: list[str], vectors: np.ndarray) -> np.ndarray:
    """Move "works" and "worked" towards "work". "News" is too far from "new" to be moved."""
    indices = {word: index for index, word in enumerate(words)}
    blended = vectors.copy()
    for index, word in enumerate(words):
        forms = (re.sub(pattern, ending, word) for pattern, ending in _INFLECTIONS)
        stems = [indices[form] for form in forms if form != word and form in indices]
        similarities = vectors[stems] @ vectors[index]
        if stems and similarities.max() >= MIN_STEM_SIMILARITY:
            blended[index] += vectors[stems[similarities.argmax()]]
    return normalize_rows(blended)


def _link_foreign_words(
    assets: Assets, english: list[str], is_content: np.ndarray
) -> dict[str, np.ndarray]:
    """Give each word its nearest English words. A key such as `it:camera` is for one language."""
    spellings = _list_foreign_words(assets)
    candidates = encode_words(MULTILINGUAL_ENCODER, english[:NEIGHBOR_CANDIDATE_COUNT])
    vectors = encode_words(MULTILINGUAL_ENCODER, list(spellings.values()))
    center = vectors.mean(axis=0)
    candidates, vectors = normalize_rows(candidates - center), normalize_rows(vectors - center)
    nearest = [
        (batch @ torch.from_numpy(candidates).T).topk(NEIGHBOR_COUNT)
        for batch in torch.from_numpy(vectors).split(BATCH_SIZE)
    ]
    neighbors = torch.cat([batch.indices for batch in nearest]).numpy()
    weights = (torch.cat([batch.values for batch in nearest]) / NEIGHBOR_TEMPERATURE).softmax(1)
    entries = {
        word: (indices, shares, is_content[indices[0]])
        for word, indices, shares in zip(spellings, neighbors, weights.numpy(), strict=True)
        if english[indices[0]] != word
    }
    english_indices = {word: index for index, word in enumerate(english)}
    for language in OTHER_LANGUAGES:
        for word in sorted(_load_stop_words(language)):
            indices, shares, _ = entries.get(word, (np.zeros(NEIGHBOR_COUNT),) * 3)
            entries[f"{language}:{word}"] = (indices, shares, False)
        for source, translation in _read_lexicon(assets, language):
            known = [english_indices[w] for w in split_words(source) if w in english_indices]
            if known := ([index for index in known if is_content[index]] or known)[:NEIGHBOR_COUNT]:
                shares = (np.arange(NEIGHBOR_COUNT) < len(known)) / len(known)
                key = f"{language}:{' '.join(split_words(translation))}"
                entries[key] = (np.resize(known, NEIGHBOR_COUNT), shares, is_content[known[0]])
                if " " not in key:
                    entries[f"{key.rstrip(FINAL_VOWELS)}-"] = entries[key]
    index_rows, share_rows, content_flags = zip(*entries.values(), strict=True)
    return {
        "foreign.words": _pack_words(list(entries)),
        "foreign.neighbors": np.array(index_rows).astype(np.uint16),
        "foreign.weights": (np.array(share_rows) * 255).round().astype(np.uint8),
        "foreign.is_content": np.array(content_flags, bool),
    }


def _read_lexicon(assets: Assets, language: str) -> list[tuple[str, str]]:
    """Return the (English, translation) pairs of `language`, the most frequent last."""
    paths = (assets.corpus / "multilingual" / language).glob("lexicon.tsv")
    lines = [line.partition("\t") for path in paths for line in read_lines(path)]
    return [(english, translation.strip()) for english, _, translation in reversed(lines)]


def _list_foreign_words(assets: Assets) -> dict[str, str]:
    """Map each word's key to the spelling that the encoder reads."""
    vocabulary = AutoTokenizer.from_pretrained(MULTILINGUAL_ENCODER).get_vocab()
    pieces = sorted(vocabulary, key=vocabulary.__getitem__)
    for path in sorted((assets.corpus / "multilingual").glob("*/*.txt")):
        pieces += [f"▁{word}" for word in _CORPUS_WORD.findall(path.read_text("utf8"))]
    spellings: dict[str, str] = {}
    for piece in pieces:
        if _FOREIGN_PIECE.fullmatch(piece.lower()) and (keys := split_words(piece)):
            spellings.setdefault(keys[0], piece.lstrip("▁"))
    return spellings


def _load_stop_words(language: str) -> set[str]:
    entries = import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
    return {words[0] for words in map(split_words, entries) if len(words) == 1}


def _fit_ridge(
    inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    weighted = (inputs * weights[:, None]).T
    gram = weighted @ inputs + penalty * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, weighted @ outputs).astype(np.float32)


def _pack_words(words: list[str]) -> np.ndarray:
    return np.frombuffer("\n".join(words).encode(), np.uint8)
