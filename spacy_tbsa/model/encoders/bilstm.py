"""The paper's token encoder: word vectors and a frozen contextual embedding into a BiLSTM."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model
from tokenizers import Tokenizer, models, normalizers
from torch import Tensor, nn

from ...errors import TbsaError
from ...nn.bilstm import StackedBiLSTM
from ..layer import Array, ModuleFunction
from ..windows import Batch, Windows
from .base import Mode, PreparedEncoder, TokenEncoder, call_module
from .pieces import describe_tokenizer, load_pretrained
from .tok2vec import FrozenVectors, has_listener, initialize_tok2vec
from .word2vec import read_word2vec

EMBEDDING_SCALE = 0.3


def build_bilstm(
    embedding_width: int = 200,
    hidden_width: int = 128,
    depth: int = 2,
    word2vec: str | None = None,
    pieces: str | None = None,
    contextual: Model | None = None,
    contextual_width: int = 256,
    contextual_cache: str | None = None,
) -> Model:
    """Build `spacy_tbsa.BiLSTM.v1`. docs/component.md defines the parameters."""
    if contextual and has_listener(contextual):
        raise TbsaError(
            "`contextual` cannot be a listener. Embed the tok2vec there, "
            "or use the listener as the model's `tok2vec`."
        )
    if word2vec and pieces:
        raise TbsaError("Start the embeddings from `word2vec` or from `pieces`, not both.")
    sizes = {"embedding_width": embedding_width, "hidden_width": hidden_width, "depth": depth}
    return BiLSTMEncoder(sizes, word2vec, pieces, contextual, contextual_width, contextual_cache)


class BiLSTMEncoder(TokenEncoder):
    """Owns its embedding table, because spaCy's static vectors cannot be fine-tuned."""

    def __init__(
        self,
        sizes: dict[str, Any],
        word2vec: str | None,
        pieces: str | None,
        contextual: Model | None,
        contextual_width: int,
        contextual_cache: str | None,
    ) -> None:
        super().__init__("span_tbsa_bilstm", [contextual] if contextual else [])
        self.sizes = sizes
        self.word2vec = word2vec
        self.pieces = pieces
        self.contextual_width = contextual_width
        self.contextual_cache = contextual_cache
        self.frozen = FrozenVectors(contextual) if contextual else None
        self.thread_safe = contextual is None

    @property
    def width(self) -> int:
        return 2 * self.sizes["hidden_width"]

    def build_module(self, facts: dict[str, Any]) -> nn.Module:
        return StackedBiLSTM(**facts["sizes"])

    def list_functions(self) -> dict[str, ModuleFunction]:
        indices = np.zeros(1, dtype=np.int64)
        example_inputs = (indices, indices, indices[None], indices + 1)
        return {"encode": ModuleFunction(call_module, example_inputs)}

    def initialize_weights(self, docs: Sequence[Doc]) -> None:
        tokenizer, table = (
            self._create_piece_table(self.pieces) if self.pieces else self._create_word_table(docs)
        )
        sizes = {**self.sizes, "vocabulary_size": len(table)}
        if self.frozen is not None:
            # Weights that a checkpoint lacks are drawn at random, and they name the cache.
            with torch.random.fork_rng():
                torch.manual_seed(0)
                width = initialize_tok2vec(self.frozen.tok2vec, docs)
            sizes["contextual_widths"] = (width, self.contextual_width)
            self.frozen.start_caching(self.contextual_cache)
        self.shim.create_module({"sizes": sizes, "tokenizer": tokenizer})
        self.shim.get_module().words.weight.data.copy_(table * EMBEDDING_SCALE / table.std())

    def prepare_windows(self, windows: Windows, mode: Mode) -> PreparedEncoder:
        all_pieces = self.splitter.split_words(windows.words)

        def encode_batch(batch: Batch) -> Array:
            pieces = all_pieces.select_batch(batch)
            inputs = (pieces.ids, pieces.starts, batch.layout, batch.lengths)
            contextual = [self.frozen(batch)] if self.frozen else []
            return self.run_function("encode", [*inputs, *contextual], int8=mode.int8)[0]

        return PreparedEncoder(all_pieces.counts.clip(max=1), encode_batch)

    def _create_piece_table(self, name: str) -> tuple[dict[str, Any], Tensor]:
        """A transformer's vocabulary, with the principal components of its input embeddings."""
        tokenizer, pretrained = load_pretrained(name)
        table = pretrained.get_input_embeddings().weight.detach()
        table = table - table.mean(dim=0)
        axes = torch.linalg.svd(table, full_matrices=False).Vh[: self.sizes["embedding_width"]]
        description = describe_tokenizer(tokenizer.backend_tokenizer, tokenizer.unk_token_id)
        return description, table @ axes.T

    def _create_word_table(self, docs: Sequence[Doc]) -> tuple[dict[str, Any], Tensor]:
        """Whole lower-cased words: word2vec's, then those that the training data repeats."""
        width = self.sizes["embedding_width"]
        known, vectors = [], torch.empty(0, width)
        if self.word2vec:
            by_word = read_word2vec(Path(self.word2vec), width)
            known, vectors = [*by_word], torch.from_numpy(np.stack([*by_word.values()]))
            vectors = vectors / vectors.std()
        # Words seen once are left unknown, so that the unknown word's vector is trained too.
        counts = Counter(token.lower_ for doc in docs for token in doc)
        repeated = [word for word, count in counts.items() if count > 1]
        words = list(dict.fromkeys([*known, *repeated, "[UNK]"]))
        table = torch.cat([vectors, torch.randn(len(words) - len(known), width)])
        tokenizer = Tokenizer(models.WordLevel({w: i for i, w in enumerate(words)}, "[UNK]"))
        tokenizer.normalizer = normalizers.Sequence([normalizers.Strip(), normalizers.Lowercase()])
        return describe_tokenizer(tokenizer, words.index("[UNK]")), table
