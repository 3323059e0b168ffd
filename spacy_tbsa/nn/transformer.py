"""A BERT or RoBERTa encoder that works on unpadded windows laid end to end.

Only attention sees padding, and a window's result cannot depend on its neighbours.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .dropout import Dropout
from .indexing import select_cells, select_rows


class Padding(NamedTuple):
    """Between P pieces end to end and B windows padded to W pieces."""

    layout: Tensor  # (B, W): the piece in each cell
    mask: Tensor  # (B, W): false on padding
    rows: Tensor  # (P,): each piece's cell


class PaddedAttention(nn.Module):
    """Multi-head attention: queries, keys and values (B, W, 3 * D), mask (B, W) -> (B, W, D)."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, projected: Tensor, mask: Tensor) -> Tensor:
        # In bfloat16 on a CPU, the backward pass of these small products is several times slower.
        projected = projected.float() if projected.is_cpu else projected
        query, key, value = projected.view(*mask.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        with torch.autocast("cpu", enabled=False):
            attended = nn.functional.scaled_dot_product_attention(
                query, key, value, attn_mask=mask[:, None, None]
            )
        return attended.transpose(1, 2).flatten(2)


class TransformerLayer(nn.Module):
    """Self-attention and a feed-forward block, each followed by a layer norm: (P, D) -> (P, D)."""

    def __init__(self, *, width: int, inner_width: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attention = PaddedAttention(heads)
        self.attention_output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, eps=epsilon)
        self.expand = nn.Linear(width, inner_width)
        self.contract = nn.Linear(inner_width, width)
        self.output_norm = nn.LayerNorm(width, eps=epsilon)
        self.dropout = Dropout()

    def forward(self, states: Tensor, padding: Padding) -> Tensor:
        padded = select_rows(self.query_key_value(states), padding.layout)
        attended = select_cells(self.attention(padded, padding.mask), padding.rows)
        states = self.attention_norm(states + self.dropout(self.attention_output(attended)))
        inner = nn.functional.gelu(self.expand(states))
        return self.output_norm(states + self.dropout(self.contract(inner)))


class Transformer(nn.Module):
    """pieces (P,), first_pieces (B, T), a `Padding` -> (B, T, D): the first pieces' states."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        max_positions: int,
        width: int,
        inner_width: int,
        heads: int,
        depth: int,
        epsilon: float,
    ) -> None:
        super().__init__()
        # Word embeddings stay frozen: that is cheaper, and unseen words keep their vectors.
        self.pieces = nn.Embedding.from_pretrained(torch.empty(vocabulary_size, width))
        self.positions = nn.Embedding.from_pretrained(torch.empty(max_positions, width))
        self.input_norm = nn.LayerNorm(width, eps=epsilon).requires_grad_(False)
        self.dropout = Dropout()
        self.blocks = nn.ModuleList(
            TransformerLayer(width=width, inner_width=inner_width, heads=heads, epsilon=epsilon)
            for _ in range(depth)
        )

    def forward(self, pieces: Tensor, first_pieces: Tensor, *padding_fields: Tensor) -> Tensor:
        padding = Padding(*padding_fields)
        positions = padding.rows % padding.layout.shape[1]
        states = self.dropout(self.input_norm(self.pieces(pieces) + self.positions(positions)))
        for block in self.blocks:
            states = block(states, padding)
        return select_rows(states, first_pieces)

    def copy_weights(self, pretrained: nn.Module, *, first_position: int) -> None:
        """Take the weights of a Hugging Face BertModel or RobertaModel."""
        source_weights = pretrained.state_dict()
        positions = source_weights["embeddings.position_embeddings.weight"][first_position:]
        weights = {
            "pieces.weight": source_weights["embeddings.word_embeddings.weight"],
            "positions.weight": positions
            + source_weights["embeddings.token_type_embeddings.weight"][0],
        }
        names = {"input_norm": ["embeddings.LayerNorm"]}
        for index in range(len(self.blocks)):
            for name, sources in _LAYER_NAMES.items():
                names[f"blocks.{index}.{name}"] = [f"encoder.layer.{index}.{s}" for s in sources]
        for name, sources in names.items():
            for kind in ("weight", "bias"):
                weights[f"{name}.{kind}"] = torch.cat(
                    [source_weights[f"{s}.{kind}"] for s in sources]
                )
        self.load_state_dict(weights)


_LAYER_NAMES = {
    "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
