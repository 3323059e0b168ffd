"""A fine-tuned BERT or RoBERTa as the token encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from torch import nn

from ...errors import TbsaError
from ...nn.transformer import Transformer
from ..layer import Array, ModuleFunction
from ..windows import Batch, Windows, compute_layout, concatenate_ranges
from .base import Mode, PreparedEncoder, TokenEncoder, call_module
from .pieces import describe_tokenizer, load_pretrained

# RoBERTa's position table starts after its padding index.
FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}


def build_transformer(name: str, frozen_layers: int = 0) -> Model:
    """Build `spacy_tbsa.Transformer.v1` from the Hugging Face model `name`.

    The lowest `frozen_layers` layers are not trained.
    """
    return TransformerEncoder(name, frozen_layers)


class TransformerEncoder(TokenEncoder):
    """A token's vector is that of its first word piece."""

    batch_budget = 384

    def __init__(self, pretrained: str, frozen_layers: int) -> None:
        super().__init__("span_tbsa_transformer")
        self.pretrained = pretrained
        self.frozen_layers = frozen_layers

    @property
    def width(self) -> int:
        return self.shim.cfg["sizes"]["width"]

    def build_module(self, facts: dict[str, Any]) -> nn.Module:
        transformer = Transformer(**facts["sizes"])
        transformer.blocks[: self.frozen_layers].requires_grad_(False)
        return transformer

    def list_functions(self) -> dict[str, ModuleFunction]:
        indices = np.zeros(1, dtype=np.int64)
        example_inputs = (indices, indices[None], indices[None], indices[None] == 0, indices)
        return {"encode": ModuleFunction(call_module, example_inputs)}

    def initialize_weights(self, docs: Sequence[Doc]) -> None:
        tokenizer, pretrained = load_pretrained(self.pretrained)
        config = pretrained.config
        if config.model_type not in FIRST_POSITION or config.hidden_act != "gelu":
            raise TbsaError(
                f"'{self.pretrained}' is not a standard {', '.join(FIRST_POSITION)} model. "
                "Use spacy-transformers.Tok2VecTransformer.v3 for it."
            )
        first_position = FIRST_POSITION[config.model_type]
        sizes = {
            "vocabulary_size": config.vocab_size,
            "max_positions": config.max_position_embeddings - first_position,
            "width": config.hidden_size,
            "inner_width": config.intermediate_size,
            "heads": config.num_attention_heads,
            "depth": config.num_hidden_layers,
            "epsilon": config.layer_norm_eps,
        }
        self.shim.create_module(
            {
                "sizes": sizes,
                "markers": [tokenizer.cls_token_id, tokenizer.sep_token_id],
                "tokenizer": describe_tokenizer(
                    tokenizer.backend_tokenizer, tokenizer.unk_token_id
                ),
            }
        )
        self.shim.get_module().copy_weights(pretrained, first_position=first_position)

    def prepare_windows(self, windows: Windows, mode: Mode) -> PreparedEncoder:
        all_pieces = self.splitter.split_words(windows.words)
        opening, closing = self.shim.cfg["markers"]

        def encode_batch(batch: Batch) -> Array:
            pieces = all_pieces.select_batch(batch)
            sizes = np.add.reduceat(pieces.counts, batch.layout[:, 0]) + 2
            starts = sizes.cumsum() - sizes
            between_markers = concatenate_ranges(starts + 1, sizes - 2)
            ids = np.full(sizes.sum(), closing)
            ids[starts] = opening
            ids[between_markers] = pieces.ids
            layout = compute_layout(sizes)
            mask = np.arange(layout.shape[1]) < sizes[:, None]
            first_pieces = between_markers[pieces.starts][batch.layout]
            inputs = (ids, first_pieces, layout, mask, np.flatnonzero(mask))
            return self.run_function("encode", inputs, int8=mode.int8)[0]

        return PreparedEncoder(all_pieces.counts, encode_batch)
