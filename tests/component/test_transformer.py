"""The project's transformer against Hugging Face's, on tiny random models."""

import pytest
import spacy
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from spacy_tbsa.model.encoders.transformer import build_transformer
from spacy_tbsa.model.windows import Windows
from spacy_tbsa.model.words import Words

TEXTS = ["the soups was fine", "the wine list was short but the soups was fine"]


def create_tokenizer(family):
    words = sorted({word.removesuffix("s") for text in TEXTS for word in text.split()})
    if family == "Bert":
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *words]
        return transformers.BertTokenizer(vocab={w: i for i, w in enumerate(vocabulary)})
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "XLMRoberta":
        pieces = [*special, "s", *(f"▁{word}" for word in words)]
        return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    bpe = ByteLevelBPETokenizer(add_prefix_space=True)
    bpe.train_from_iterator(TEXTS, special_tokens=special, show_progress=False)
    return transformers.RobertaTokenizer(vocab=bpe.get_vocab(), merges=[], add_prefix_space=True)


@pytest.mark.parametrize("family", ["Bert", "Roberta", "XLMRoberta"])
def test_word_vectors_equal_those_of_hugging_face(family, tmp_path):
    tokenizer = create_tokenizer(family)
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer),
        num_hidden_layers=2,
        hidden_size=32,
        intermediate_size=32,
        num_attention_heads=2,
        initializer_range=0.3,
    )
    reference = getattr(transformers, f"{family}Model")(config).eval()
    reference.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)

    encoder, docs = build_transformer(str(tmp_path)), [*spacy.blank("en").pipe(TEXTS)]
    encoder.initialize_weights(docs)
    windows = Windows(Words.from_docs(docs))
    [batch] = windows.create_batches(windows.words.end - windows.words.start, 1000)
    for index, actual in zip(batch.indices, encoder.predict(batch), strict=True):
        inputs = tokenizer(TEXTS[index], return_tensors="pt")
        first_pieces = [inputs.word_to_tokens(word).start for word in range(len(docs[index]))]
        expected = reference(**inputs).last_hidden_state[0, first_pieces]
        torch.testing.assert_close(actual[: len(expected)], expected, atol=1e-4, rtol=1e-4)
