"""Smaller copies of pretrained encoders: fewer layers, or a vocabulary for fewer languages."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from pathlib import Path

from tokenizers import Tokenizer
from torch import nn
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerFast
from wordfreq import get_frequency_dict

from spacy_tbsa.model.encoders.pieces import describe_tokenizer
from spacy_tbsa.model.normalization import UNSPACED_SCRIPT, WORD, normalize_word
from spacy_tbsa.pretrained import MULTILINGUAL_LANGUAGES

SPECIAL_TOKENS = {
    "cls_token": "<s>",
    "pad_token": "<pad>",
    "sep_token": "</s>",
    "unk_token": "<unk>",
}
WORDS_PER_LANGUAGE = 60_000
CAPITALIZED_SHARE = 0.08
# The share of its language's running text that each use in the training text counts as.
TRAINING_USE_WEIGHT = 2e-6
# Without a piece a word is only split further, but without a character it is unknown.
CHARACTER_FACTOR = 20
# A longer piece of Chinese or Japanese too often holds the boundary of a target.
MAX_HAN_PIECE_LENGTH = 2


def select_pieces(name: str, size: int, texts: Iterable[str]) -> list[int]:
    """Return the ids of the `size` pieces of the tokenizer `name` that the languages use most.

    Use is counted on wordfreq's lists for the supported languages, and on the training `texts`.
    """
    backend = AutoTokenizer.from_pretrained(name).backend_tokenizer
    definition = describe_tokenizer(backend, 0)["definition"]
    vocabulary = definition["model"]["vocab"]
    for entry in vocabulary:
        if len(entry[0]) > MAX_HAN_PIECE_LENGTH and all("一" <= c <= "鿿" for c in entry[0]):
            entry[1] = -1000.0
    tokenizer = Tokenizer.from_str(json.dumps({**definition, "padding": None}))
    weights: dict[str, float] = defaultdict(float)
    for language in MULTILINGUAL_LANGUAGES:
        for word, frequency in Counter(get_frequency_dict(language)).most_common(
            WORDS_PER_LANGUAGE
        ):
            space = "" if UNSPACED_SCRIPT.match(word) else " "
            weights[space + word] += frequency
            weights[space + word.capitalize()] += frequency * CAPITALIZED_SHARE
    for word, count in Counter(word for text in texts for word in WORD.findall(text)).items():
        weights[normalize_word(word)] += count * TRAINING_USE_WEIGHT
    # Single letters keep every word spellable.
    letters = [i for i, (piece, _) in enumerate(vocabulary) if len(piece) == 1 and piece < "\u0500"]
    usage: dict[int, float] = defaultdict(float, dict.fromkeys(letters, 1.0))
    encodings = tokenizer.encode_batch([*weights], add_special_tokens=False)
    for encoding, weight in zip(encodings, weights.values(), strict=True):
        for piece_id in encoding.ids:
            is_character = len(vocabulary[piece_id][0]) == 1
            usage[piece_id] += weight * (CHARACTER_FACTOR if is_character else 1)
    special_ids = range(len(SPECIAL_TOKENS))
    return sorted({*special_ids, *nlargest(size - len(special_ids), usage, key=usage.__getitem__)})


def write_reduced_encoder(
    name: str, output_directory: Path, *, layers: Sequence[int] = (), piece_ids: Sequence[int] = ()
) -> None:
    """Save the model `name` with only these `layers` and `piece_ids`, or all if there are none."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    if layers:
        model.encoder.layer = nn.ModuleList(model.encoder.layer[index] for index in layers)
        model.config.num_hidden_layers = len(layers)
    if piece_ids:
        definition = json.loads(tokenizer.backend_tokenizer.to_str())
        definition["model"]["vocab"] = [definition["model"]["vocab"][i] for i in piece_ids]
        definition["added_tokens"] = definition["added_tokens"][: len(SPECIAL_TOKENS)]
        backend = Tokenizer.from_str(json.dumps(definition))
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL_TOKENS)
        table = model.get_input_embeddings().weight.detach()[[*piece_ids]]
        model.set_input_embeddings(nn.Embedding.from_pretrained(table))
        model.config.vocab_size = len(piece_ids)
    model.save_pretrained(output_directory)
    tokenizer.save_pretrained(output_directory)
