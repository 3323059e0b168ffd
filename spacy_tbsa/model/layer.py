"""A Thinc layer around a PyTorch module that is built late, and saved without pickle."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import srsly
import torch
from thinc.api import Model, Optimizer, PyTorchShim, get_torch_default_device, xp2torch
from torch import Tensor, nn

from ..nn.quantization import Weights, dequantize_weights
from ..nn.runtime import GRAPH_VERSION, Graph, Session
from .optimizer import update_parameters

type Array = np.ndarray | Tensor

# Held while a module, a graph or a session is built on first use.
_BUILD_LOCK = threading.RLock()
_EXPORTED_GRAPHS: dict[str, dict[str, Graph]] = {}


class ModuleFunction(NamedTuple):
    """A `function` of a module and of tensors that returns a tuple of tensors."""

    function: Callable[..., tuple[Tensor, ...]]
    example_inputs: Sequence[np.ndarray]


class ModuleShim(PyTorchShim):
    """Lets Thinc's optimisers, devices and serialisation reach the module.

    `cfg` holds the learned facts, such as sizes and vocabulary, that `build_module` makes it from.
    Loaded weights stay arrays until the module is needed, which prediction in int8 never does.
    """

    def __init__(self, build_module: Callable[[dict[str, Any]], nn.Module]) -> None:
        super().__init__(nn.Module())
        self._build_module = build_module
        self._loaded_weights: Weights | None = None
        self._sessions: dict[str, Session] = {}
        self.graphs: Mapping[str, Graph] | None = None  # if they were loaded
        # Thinc's default device belongs to a thread, so it is read once.
        self.torch_device = get_torch_default_device()

    def create_module(self, facts: dict[str, Any]) -> None:
        """Build the module of `facts` with its starting weights."""
        self.load_weights(facts, None)
        self._model = self._build_module(facts).to(self.torch_device).eval()

    def load_weights(self, facts: dict[str, Any], weights: Weights | None) -> None:
        """Keep the `facts` and `weights` that the module will be built from."""
        self.cfg, self._loaded_weights, self.graphs = facts, weights, None
        self.discard_compiled()

    def get_module(self) -> Any:
        """Return the module. Call `discard_compiled` after changing its weights."""
        if self._loaded_weights is not None:
            self._build_loaded_module()
        return self._module

    def _set_module(self, module: nn.Module) -> None:
        self._module = module

    _model = property(get_module, _set_module)  # Thinc's name for it

    def _build_loaded_module(self) -> None:
        # The first use may come at any time, so it draws none of the program's random numbers.
        with _BUILD_LOCK, torch.inference_mode(False), torch.random.fork_rng(devices=[]):
            if self._loaded_weights is not None:
                module = self._build_module(self.cfg)
                weights = dequantize_weights(self._loaded_weights)
                module.load_state_dict({name: torch.from_numpy(w) for name, w in weights.items()})
                self._module = module.to(self.torch_device).eval()
                self._loaded_weights = None

    def get_weights(self) -> Weights:
        """Return the current weights. Those that were loaded in int8 may still be."""
        if (weights := self._loaded_weights) is not None:
            return weights
        return {name: w.cpu().contiguous().numpy() for name, w in self._module.state_dict().items()}

    def get_session(self, name: str, get_graphs: Callable[[], Mapping[str, Graph]]) -> Session:
        """Return the session of the graph `name`, among `get_graphs()`, on the current weights."""
        sessions = self._sessions
        if name not in sessions:
            with _BUILD_LOCK:
                if name not in sessions:
                    sessions[name] = Session(get_graphs()[name], self.get_weights())
        return sessions[name]

    def discard_compiled(self) -> None:
        """Forget the sessions, whose weights are out of date. The graphs hold no weights."""
        self._sessions = {}

    def to_device(self, device_type: str, device_id: int) -> None:
        super().to_device(device_type, device_id)
        self.torch_device = torch.device("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def finish_update(self, optimizer: Optimizer) -> None:
        parameters = self._model.named_parameters()
        update_parameters(optimizer, {(self.id, n): p for n, p in parameters if p.grad is not None})
        self.discard_compiled()

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        """Thinc's own looks for other keys than those that it gives the optimiser."""
        trained = {name: weight.data for name, weight in self._model.named_parameters()}
        self._assign_weights(
            {
                name: xp2torch(params[self.id, name], device=self.torch_device)
                for name in trained
                if (self.id, name) in params
            }
        )
        try:
            yield
        finally:
            self._assign_weights(trained)

    def _assign_weights(self, weights: dict[str, Tensor]) -> None:
        for name, weight in weights.items():
            self._model.get_parameter(name).data = weight
        self.discard_compiled()

    def to_bytes(self) -> bytes:
        weights = safetensors.numpy.save({**dequantize_weights(self.get_weights())})
        return srsly.msgpack_dumps({"facts": self.cfg, "weights": weights})

    def from_bytes(self, bytes_data: bytes) -> ModuleShim:
        saved = srsly.msgpack_loads(bytes_data)
        self.load_weights(saved["facts"], safetensors.numpy.load(saved["weights"]))
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_sessions": {}}


class TorchLayer(Model):
    """Subclasses say how to build their module, and run it themselves.

    Thinc's own wrapper switches between train and eval mode on every prediction, which races
    between threads, and passes arrays where these layers share one autograd graph.
    """

    is_exportable = True

    def __init__(self, name: str, forward: Callable, layers: Sequence[Model] = ()) -> None:
        self.shim = ModuleShim(self.build_module)
        super().__init__(name, forward, layers=layers, shims=[self.shim])

    @property
    def device(self) -> torch.device:
        return self.shim.torch_device

    def build_module(self, facts: dict[str, Any]) -> nn.Module:
        """Return the module of `facts`, with its starting weights."""
        raise NotImplementedError

    def list_functions(self) -> dict[str, ModuleFunction]:
        """Return the functions of the module that prediction runs, by name."""
        raise NotImplementedError

    def run_function(self, name: str, inputs: Sequence[Array], *, int8: bool) -> Sequence[Any]:
        """Return the outputs of the function `name` for `inputs`.

        With `int8`, an exportable layer runs its graph and returns arrays. Otherwise PyTorch runs
        the function, and returns tensors on this layer's device.
        """
        if int8 and self.is_exportable:
            session = self.shim.get_session(name, self.get_graphs)
            return session.run_graph([*map(convert_to_array, inputs)])
        function = self.list_functions()[name].function
        return function(self.shim.get_module(), *map(self.create_tensor, inputs))

    def describe_graphs(self) -> str:
        """Return a key that holds everything that this layer's graphs depend on."""
        sizes = {name: fact for name, fact in self.shim.cfg.items() if name != "tokenizer"}
        return f"{GRAPH_VERSION} {self.name} {sizes}"

    def get_graphs(self) -> Mapping[str, Graph]:
        """Return the graph of each function, which is exported unless it was loaded."""
        if self.shim.graphs is not None or not self.is_exportable:
            return self.shim.graphs or {}
        with _BUILD_LOCK:
            if (key := self.describe_graphs()) not in _EXPORTED_GRAPHS:
                from ..nn.export import export_graph  # Importing it takes longer than loading.

                _EXPORTED_GRAPHS[key] = {
                    name: export_graph(self.shim.get_module(), *function)
                    for name, function in self.list_functions().items()
                }
            return _EXPORTED_GRAPHS[key]

    def create_tensor(self, array: Array) -> Tensor:
        """Return `array` on this layer's device, without waiting for a GPU's queue."""
        return torch.as_tensor(array).to(self.device, non_blocking=self.device.type == "cuda")


def convert_to_array(array: Array) -> np.ndarray:
    """Return `array`, which may be a tensor on any device, as a NumPy array."""
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()
