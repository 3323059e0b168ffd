"""The paper's token encoder."""

import torch
from torch import Tensor, nn

from .dropout import Dropout


class BiLSTMLayer(nn.Module):
    """One bidirectional layer that padding cannot reach: (B, T, X), lengths (B,) -> (B, T, 2H).

    Reversing each window within its own length does the job of a packed sequence, which would
    take PyTorch off its fast CPU kernel.
    """

    def __init__(self, input_width: int, hidden_width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_width, hidden_width, batch_first=True)
        self.leftward = nn.LSTM(input_width, hidden_width, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        windows, tokens, _ = inputs.shape
        rows = torch.arange(windows, device=inputs.device)[:, None]
        mirror = (lengths[:, None] - 1 - torch.arange(tokens, device=inputs.device)) % tokens
        reversed_rows = (rows * tokens + mirror).flatten()

        def reverse_windows(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, reversed_rows).view(states.shape)

        rightward, _ = self.rightward(inputs)
        leftward, _ = self.leftward(reverse_windows(inputs))
        return torch.cat([rightward, reverse_windows(leftward)], dim=2)


class StackedBiLSTM(nn.Module):
    """x_t = [word_t ; contextual_t], h = BiLSTM(x). A word is the mean of its pieces."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        embedding_width: int,
        hidden_width: int,
        depth: int,
        contextual_widths: tuple[int, int] | None = None,
    ) -> None:
        super().__init__()
        self.words = nn.EmbeddingBag(vocabulary_size, embedding_width)
        self.contextual = nn.Linear(*contextual_widths) if contextual_widths else None
        self.dropout = Dropout()
        input_width = embedding_width + (contextual_widths[1] if contextual_widths else 0)
        widths = [input_width] + [2 * hidden_width] * (depth - 1)
        self.layers = nn.ModuleList(BiLSTMLayer(width, hidden_width) for width in widths)

    def forward(
        self,
        pieces: Tensor,
        first_piece: Tensor,
        layout: Tensor,
        lengths: Tensor,
        contextual: Tensor | None = None,
    ) -> Tensor:
        """`first_piece` and `contextual` have a row per token; `layout` (B, T) indexes the rows."""
        inputs = self.words(pieces, first_piece)
        if self.contextual is not None:
            inputs = torch.cat([inputs, self.contextual(contextual)], dim=1)
        states = nn.functional.embedding(layout, self.dropout(inputs))
        for layer in self.layers:
            states = layer(states, lengths)
        return states
