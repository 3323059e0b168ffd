"""Tracing a function of a PyTorch module into an ONNX graph that holds no weights."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from .operators import SCALE_BUFFER_SUFFIX, replace_layers
from .quantization import SCALE_SUFFIX
from .runtime import Graph

OPSET_VERSION = 20


def export_graph(module: nn.Module, function: Callable, inputs: Sequence[np.ndarray]) -> Graph:
    """Return the int8 graph of `function(module, *inputs)`. It is not thread-safe.

    Each dimension of the example `inputs` may vary, except the last of a float array.
    """
    names = [f"input_{index}" for index in range(len(inputs))]
    dynamic_axes = {
        name: {axis: f"{name}_{axis}" for axis in range(array.ndim - (array.dtype.kind == "f"))}
        for name, array in zip(names, inputs, strict=True)
    }
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
        # The newer exporter needs another package, and takes many times as long.
        torch.onnx.export(
            _BoundFunction(replace_layers(module), function),
            tuple(map(torch.from_numpy, inputs)),
            file,
            dynamo=False,
            input_names=names,
            dynamic_axes=dynamic_axes,
            opset_version=OPSET_VERSION,
            export_params=False,
            keep_initializers_as_inputs=True,
            do_constant_folding=False,
            autograd_inlining=False,
        )
    model = onnx.load_from_string(file.getvalue())
    weight_names = _declare_weights_external(model.graph)
    return Graph(model.SerializeToString(), weight_names)


class _BoundFunction(nn.Module):
    def __init__(self, module: nn.Module, function: Callable) -> None:
        super().__init__()
        self.module = module
        self.function = function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(self.module, *inputs)


def _declare_weights_external(graph: onnx.GraphProto) -> list[str]:
    """Turn the inputs that are weights into constants without data. Return their stored names."""
    names = {}
    for value in [value for value in graph.input if value.name.startswith("module.")]:
        name = value.name.removeprefix("module.").replace(SCALE_BUFFER_SUFFIX, SCALE_SUFFIX)
        names[value.name] = name
        graph.initializer.add(
            name=name,
            data_type=value.type.tensor_type.elem_type,
            dims=[dimension.dim_value for dimension in value.type.tensor_type.shape.dim],
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": "location", "value": "memory"}],
        )
        graph.input.remove(value)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    # The tracer takes some of the examples' sizes for constants. ONNX Runtime infers its own.
    graph.ClearField("value_info")
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    return [*names.values()]
