"""Running an exported graph in ONNX Runtime, on the calling thread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .quantization import Weights, convert_weights

# Raise it when a change to any traced code changes a graph. Saved graphs are then exported anew.
GRAPH_VERSION = 2
# They are slower on a CPU than the operators that they replace.
_DISABLED_OPTIMIZERS = ("SkipLayerNormFusion",)


class Graph(NamedTuple):
    """A serialised ONNX `model`, and the names of the weights that it needs."""

    model: bytes
    weight_names: Sequence[str]


class Session:
    """`graph` with its `weights`, which may be in float32 or int8. Threads may share it."""

    def __init__(self, graph: Graph, weights: Weights) -> None:
        # Imported here, since spaCy imports this package for every pipeline that it makes.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Callers run whole batches side by side. That scales better, survives a fork, and never
        # waits for a thread that has lost its core to another process.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each shape of input.
        options.add_session_config_entry("optimization.enable_gelu_approximation", "1")
        # The session reads these arrays without owning them.
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(weight)
            for name, weight in convert_weights(weights, set(graph.weight_names)).items()
        }
        options.add_external_initializers([*self._weights], [*self._weights.values()])
        self._session = onnxruntime.InferenceSession(
            graph.model, options, ["CPUExecutionProvider"], disabled_optimizers=_DISABLED_OPTIMIZERS
        )
        self._output_names = [value.name for value in self._session.get_outputs()]
        self._input_indices = {
            value.name: int(value.name.removeprefix("input_"))
            for value in self._session.get_inputs()
        }

    def run_graph(self, inputs: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        """Return the graph's outputs for `inputs`, of which it may use only some."""
        feed = {name: inputs[index] for name, index in self._input_indices.items()}
        return self._session.run(self._output_names, feed)
