"""The state of a training run, and the file that it is resumed from."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from srsly import cloudpickle
from thinc.api import Config, Optimizer, PyTorchShim, torch2xp

from spacy_tbsa.files import write_file_atomically


@dataclass
class TrainingState:
    """Everything that changes during a run. `best_weights` is for `Language.use_params`."""

    fingerprint: str
    nlp: Language
    optimizer: Optimizer
    step: int = 0
    finished: bool = False
    best_score: float = -1.0
    best_step: int = 0
    best_weights: dict[Any, Any] = field(default_factory=dict)


def compute_run_fingerprint(config: Config) -> str:
    """Return a hash of `config` and of the files in its `[paths]` block."""
    digest = hashlib.sha256(config.to_str().encode())
    for name, path in sorted(config["paths"].items()):
        if path and name != "cache":
            for file in [Path(path), *sorted(Path(path).rglob("*.spacy"))]:
                digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()


def save_checkpoint(path: Path, state: TrainingState) -> None:
    """Write `state` to `path` atomically, without the optimizer's schedules."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Schedules are generators, which cannot be pickled.
    schedules, state.optimizer.schedules = state.optimizer.schedules, {}
    try:
        # One pickle keeps the optimizer's references to the pipeline's weights valid.
        with write_file_atomically(path) as temporary_path:
            torch.save(state, temporary_path, pickle_module=cloudpickle, pickle_protocol=5)
    finally:
        state.optimizer.schedules = schedules


def load_checkpoint(path: Path, fingerprint: str) -> TrainingState | None:
    """Return the state at `path`, or None if there is none with this `fingerprint`."""
    if not path.exists():
        return None
    state = torch.load(path, weights_only=False)
    return state if state.fingerprint == fingerprint else None


def copy_weights(nlp: Language) -> dict[Any, Any]:
    """Return a copy of the trainable weights of `nlp`, keyed for `Language.use_params`."""
    weights: dict[Any, Any] = {}
    components: list[Any] = [component for _, component in nlp.pipeline]
    models = [c.model for c in components if getattr(c, "is_trainable", False)]
    for node in (node for model in models for node in model.walk()):
        for name in filter(node.has_param, node.param_names):
            weights[node.id, name] = node.get_param(name).copy()
        for shim in node.shims:
            for key, tensor in _get_shim_weights(shim).items():
                weights[key] = torch2xp(tensor.detach().clone())
    return weights


def _get_shim_weights(shim: Any) -> dict[Any, torch.Tensor]:
    if type(shim).use_params is PyTorchShim.use_params:
        # Thinc's own shim expects string keys and a complete state dict.
        return {f"pytorch_{shim.id}_{name}": w for name, w in shim._model.state_dict().items()}
    return {(shim.id, name): w for name, w in shim._model.named_parameters() if w.requires_grad}
