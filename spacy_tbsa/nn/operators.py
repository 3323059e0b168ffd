"""Layers that export as ONNX Runtime's int8 and fused operators, in place of PyTorch's.

They exist only to be traced, so their weights and outputs are zeros of the right shape.
"""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .bilstm import BiLSTMLayer, StackedBiLSTM
from .indexing import split_columns
from .quantization import MIN_INT8_WEIGHTS
from .transformer import PaddedAttention

SCALE_BUFFER_SUFFIX = "_int8_scale"  # A buffer's name cannot hold the dot of `SCALE_SUFFIX`.
SATURATING_INPUT = 30.0  # a gate's input at which sigmoid and tanh are flat
ONNX_GATE_ORDER = (0, 3, 1, 2)


def replace_layers(module: nn.Module) -> nn.Module:
    """Return a copy of `module` to trace on the CPU, with the same names for its weights."""
    replacements: dict[int, Any] = {
        id(weight): nn.Parameter(torch.zeros(weight.shape)) for weight in module.parameters()
    }
    for layer in module.modules():
        if isinstance(layer, StackedBiLSTM):
            words = replacements[id(layer.words)] = Int8EmbeddingBag(layer.words)
            for index, part in enumerate(layer.layers):
                get_bound = words.get_bound if index == 0 else lambda: torch.tensor(1.0)
                replacements[id(part)] = Int8BiLSTMLayer(part, get_bound)
        elif isinstance(layer, PaddedAttention):
            replacements[id(layer)] = FusedAttention(layer.heads)
        elif isinstance(layer, nn.Linear) and layer.out_features == 1:
            replacements[id(layer)] = DotProduct(layer.in_features)
        elif isinstance(layer, nn.Linear) and layer.weight.numel() >= MIN_INT8_WEIGHTS:
            replacements[id(layer)] = Int8Linear(layer)
        elif isinstance(layer, nn.Embedding) and layer.weight.numel() >= MIN_INT8_WEIGHTS:
            replacements[id(layer)] = Int8Embedding(layer)
    return copy.deepcopy(module, replacements)


class Int8Layer(nn.Module):
    """Has the weights of `layer`, with each matrix in int8 beside a scale per row."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        for name, weight in layer.named_parameters():
            dtype = torch.int8 if weight.ndim == 2 else torch.float32
            self.register_buffer(name, torch.zeros(weight.shape, dtype=dtype))
            if weight.ndim == 2:
                self.register_buffer(name + SCALE_BUFFER_SUFFIX, torch.zeros(len(weight)))

    def get_matrix(self, name: str = "weight") -> tuple[Tensor, Tensor]:
        """Return the int8 values and the scales of the matrix `name`."""
        return self.get_buffer(name), self.get_buffer(name + SCALE_BUFFER_SUFFIX)


class Int8Linear(Int8Layer):
    """Each input row has its own scale, so that a batch's other rows cannot change its result."""

    def forward(self, inputs: Tensor) -> Tensor:
        values, scale = self.get_matrix()
        step, zero_point = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        # A row of zeros divides to NaN, which quantises to some byte, and is then scaled to 0.
        row_scale = inputs.abs().amax(dim=-1, keepdim=True)
        quantized = emit_operator(
            "QuantizeLinear", [inputs / row_scale, step, zero_point], inputs.to(torch.uint8)
        )
        product = emit_operator(
            "com.microsoft::MatMulIntegerToFloat",
            [quantized, values.T, step, scale, zero_point],
            inputs[..., :1] * scale,
        )
        outputs = product * row_scale
        return outputs + self.get_buffer("bias") if hasattr(self, "bias") else outputs


class Int8Embedding(Int8Layer):
    """Only the rows that are looked up become float32."""

    def forward(self, indices: Tensor) -> Tensor:
        values, scale = self.get_matrix()
        return values[indices].float() * scale[:, None][indices]


class Int8EmbeddingBag(Int8Layer):
    """The mean of each bag of `indices`, which start at `offsets`."""

    def forward(self, indices: Tensor, offsets: Tensor) -> Tensor:
        values, scale = self.get_matrix()
        ends = torch.cat([offsets[1:], torch._shape_as_tensor(indices)])
        counts = ends - offsets
        cells = offsets + torch.arange(counts.max())[:, None]  # type: ignore[call-overload]
        rows = indices[torch.minimum(cells, ends - 1)]
        factors = scale[rows] * (cells < ends) / counts
        return (values[rows].float() * factors[:, :, None]).sum(dim=0)

    def get_bound(self) -> Tensor:
        """Return a number that no output's magnitude reaches."""
        return self.get_matrix()[1].max() * 128


class Int8BiLSTMLayer(nn.Module):
    """`layer` in int8, for inputs whose magnitude is at most the result of `get_bound`.

    ONNX Runtime scales by the extremes of a whole batch, which would let the other windows change
    a window's result. So the extremes are made constant: two more inputs hold the bounds, and two
    more hidden units are saturated, one high and one low. Their outgoing weights are zero.
    """

    def __init__(self, layer: Any, get_bound: Callable[[], Tensor]) -> None:
        super().__init__()
        assert isinstance(layer, BiLSTMLayer)
        self.rightward, self.leftward = Int8Layer(layer.rightward), Int8Layer(layer.leftward)
        self.hidden_width = layer.rightward.hidden_size
        self.get_bound = get_bound

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        width = self.hidden_width + 2
        padded, bound = inputs.transpose(0, 1), self.get_bound()
        for value in (bound, -bound):
            one_more_column = torch.tensor([0, 0, 0, 0, 0, 1])
            padded = emit_operator("Pad", [padded, one_more_column, value], padded)
        saturation = torch.zeros(2, 4, width)
        saturation[:, :, -2:] = SATURATING_INPUT
        saturation[:, -1, -1] = -SATURATING_INPUT
        input_bias = self._stack_gates("bias_ih_l0") + saturation.flatten(1)
        bias = torch.cat([input_bias, self._stack_gates("bias_hh_l0")], dim=1)
        matrices, scales = [], []
        for name in ("weight_ih_l0", "weight_hh_l0"):
            matrices.append(nn.functional.pad(self._stack_gates(name), (0, 2)).transpose(1, 2))
            zero_points = torch.zeros(2, 4 * width, dtype=torch.int8)
            scales += [self._stack_gates(name + SCALE_BUFFER_SUFFIX), zero_points]
        states = emit_operator(
            "com.microsoft::DynamicQuantizeLSTM",
            [padded, *matrices, bias, lengths.int(), None, None, None, *scales],
            torch.zeros(inputs.shape[1], 2, inputs.shape[0], width),
            direction_s="bidirectional",
            hidden_size_i=width,
        )
        states = states[..., :-2].permute(2, 0, 1, 3)
        # In ONNX, 0 keeps a dimension.
        shape = torch.tensor([0, 0, 2 * self.hidden_width])
        return emit_operator("Reshape", [states, shape], states.flatten(2))

    def _stack_gates(self, name: str) -> Tensor:
        """(2, 4 * (H + 2), ...): the weight `name` of both directions, with zeros for two units."""
        both = torch.stack([self.rightward.get_buffer(name), self.leftward.get_buffer(name)])
        by_gate = both.view(2, 4, self.hidden_width, -1)[:, torch.tensor(ONNX_GATE_ORDER)]
        padded = nn.functional.pad(by_gate, (0, 0, 0, 2))
        return padded.view(2, 4 * (self.hidden_width + 2), *[-1] * (both.ndim - 2))


class DotProduct(nn.Module):
    """A linear layer with one output. Its weights come first, which selects a vector kernel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(1, width)), nn.Parameter(torch.zeros(1))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        products = emit_operator("Gemm", [self.weight, rows], rows.T[:1], transB_i=1)
        return (products + self.bias).view(*inputs.shape[:-1], 1)


class FusedAttention(PaddedAttention):
    """The same attention as one operator."""

    def forward(self, projected: Tensor, mask: Tensor) -> Tensor:
        query, key, value = split_columns(projected, 3)
        inputs = [query, key, value, None, mask.int()]
        name = "com.microsoft::MultiHeadAttention"
        return emit_operator(name, inputs, query, num_heads_i=self.heads)


def emit_operator(
    name: str, inputs: list[Tensor | None], example_output: Tensor, **attributes: Any
) -> Tensor:
    """Add the ONNX operator `name` to the graph that is being traced.

    Args:
        name: The operator, after its domain if it has one.
        inputs: Its inputs, with None for an optional one that is left out.
        example_output: Has the type and the shape of its output.
        attributes: Its attributes, each name with the exporter's suffix for its type.
    """
    return _Operator.apply(name, attributes, example_output, *inputs)


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(_context: Any, _name: str, _attributes: Any, example: Tensor, *_: Any) -> Tensor:
        return torch.zeros_like(example)

    @staticmethod
    def symbolic(graph: Any, name: str, attributes: Any, example: Any, *inputs: Any) -> Any:
        absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
        output = graph.op(name, *(absent if x is None else x for x in inputs), **attributes)
        return output.setType(example.type().with_sizes([None] * example.type().dim()))
