"""The saved form of a model: a few named files, on disk or packed into bytes.

manifest.json          format version, `Description`, and the other files' checksums
facts.json             what the modules are built from: sizes and the tokenizer
weights.safetensors    their weights; a matrix with a `.scale` beside it is stored in int8
graphs.msgpack         the modules' int8 ONNX graphs, without weights; a cache that may be absent
tok2vec.msgpack        only with a spaCy tok2vec: that layer, as Thinc saves it
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.numpy
import srsly
from spacy.util import registry

from ..errors import TbsaError
from ..nn.quantization import dequantize_weights, quantize_weights
from ..nn.runtime import Graph
from .architecture import SpanModel
from .layer import TorchLayer

FORMAT_VERSION = 2
MANIFEST, FACTS, WEIGHTS = "manifest.json", "facts.json", "weights.safetensors"
GRAPHS, TOK2VEC = "graphs.msgpack", "tok2vec.msgpack"

type Files = Mapping[str, bytes]


@dataclass
class Description:
    """What is known of a model besides its weights.

    Attributes:
        languages: The codes of the languages that it reads.
        architecture: Its config block.
        trained: Whether it has had an update.
        calibration: For a kind of span, the slope and intercept on its scores' log-odds.
        thresholds: The component's threshold as configured and as it was when saved.
    """

    languages: list[str]
    architecture: dict[str, Any]
    trained: bool
    calibration: dict[str, list[float]] = field(default_factory=dict)
    thresholds: dict[str, float | None] = field(default_factory=dict)


def build_model(architecture: dict[str, Any]) -> SpanModel:
    """Return the model of the config block `architecture`, without weights."""
    return registry.resolve({"model": architecture})["model"]


def save_weights(model: SpanModel, *, int8: bool = False) -> Files:
    """Return the files that hold the weights of `model`, the large matrices in `int8` if so."""
    layers = _get_layers(model)
    weights = {
        f"{part}.{name}": weight
        for part, layer in layers.items()
        for name, weight in layer.shim.get_weights().items()
    }
    facts = {part: layer.shim.cfg for part, layer in layers.items()}
    graphs = {
        layer.describe_graphs(): {name: [*graph] for name, graph in layer.get_graphs().items()}
        for layer in layers.values()
    }
    convert = quantize_weights if int8 else dequantize_weights
    files = {
        FACTS: json.dumps(facts, separators=(",", ":"), ensure_ascii=False).encode(),
        WEIGHTS: safetensors.numpy.save({**convert(weights)}),
        GRAPHS: srsly.msgpack_dumps(graphs),
    }
    if model.encoder.layers:
        files[TOK2VEC] = model.encoder.layers[0].to_bytes()
    return files


def add_manifest(files: Files, description: Description) -> Files:
    """Return `files` with a manifest that holds `description` and their checksums."""
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    manifest = {"format_version": FORMAT_VERSION, **vars(description), "checksums": checksums}
    return {**files, MANIFEST: json.dumps(manifest, indent=2).encode()}


def read_description(files: Files, origin: str, *, verify: bool = True) -> Description:
    """Return the description in `files`, and `verify` their checksums. Errors name `origin`."""
    try:
        manifest = json.loads(files[MANIFEST])
        version, checksums = manifest.pop("format_version"), manifest.pop("checksums")
        if version > FORMAT_VERSION:
            raise TbsaError(
                f"{origin} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade spacy-tbsa."
            )
        if version == 1:
            manifest["languages"] = [manifest.pop("language")]
        description = Description(**manifest)
    except (KeyError, TypeError, AttributeError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise TbsaError(f"{origin} is damaged: {MANIFEST} is missing or unreadable.") from error
    for name in {FACTS, WEIGHTS, *checksums} if verify else ():
        if name not in files or zlib.crc32(files[name]) != checksums.get(name):
            raise TbsaError(f"{origin} is damaged: {name} is missing or has been changed.")
    return description


def load_weights(model: SpanModel, files: Files, origin: str) -> None:
    """Put the weights in `files` into `model`. Errors name `origin`."""
    facts = json.loads(files[FACTS])
    weights = safetensors.numpy.load(files[WEIGHTS])
    saved_graphs = srsly.msgpack_loads(files[GRAPHS]) if GRAPHS in files else {}
    try:
        for part, layer in _get_layers(model).items():
            prefix = f"{part}."
            own = {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}
            layer.shim.load_weights(facts[part], own)
            if (graphs := saved_graphs.get(layer.describe_graphs())) is None:
                # This checks the weights' shapes, and undoes an earlier release's quantisation.
                layer.shim.get_module()
            else:
                layer.shim.graphs = {name: Graph(*graph) for name, graph in graphs.items()}
        if model.encoder.layers:
            model.encoder.layers[0].from_bytes(files[TOK2VEC])
    except (KeyError, TypeError, RuntimeError) as error:
        raise TbsaError(f"{origin} does not fit the config's `model` block: {error}") from error


def read_directory(path: Path) -> Files:
    """Return the files of the model saved at `path`."""
    paths = [path / name for name in (MANIFEST, FACTS, WEIGHTS, GRAPHS, TOK2VEC)]
    return {file.name: file.read_bytes() for file in paths if file.is_file()}


def write_directory(path: Path, files: Files) -> None:
    """Write `files` into the directory at `path`."""
    path.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).write_bytes(content)


def _get_layers(model: SpanModel) -> dict[str, TorchLayer]:
    return {"encoder": model.encoder, "spans": model}
