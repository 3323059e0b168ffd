"""Identifying a model by its files, and loading it once per process."""

import hashlib
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.util import get_installed_models, get_package_path

from ..errors import TbsaError
from ..files import compute_digest
from ..pipelines import load_pipeline
from ..pretrained import BUNDLED, get_bundled_directory

_SAMPLE_BYTES = 1 << 20


class ModelSpec(NamedTuple):
    """A `--model` value and `--gpu-id`. The `fingerprint` changes whenever the results could."""

    name: str
    fingerprint: str
    gpu_id: int = -1


def identify_model(model: str | Path, gpu_id: int = -1) -> ModelSpec:
    """Return the spec of `model`, a bundled name or a saved or installed pipeline, on `gpu_id`."""
    name = str(model)
    if model in BUNDLED:
        digest = name + _compute_bundled_digest()  # Rows may be routed to any bundled model.
    elif name in get_installed_models():
        digest = compute_digest(get_package_path(name))
    elif Path(name, "config.cfg").is_file():
        name = str(Path(name).resolve())
        digest = compute_digest(Path(name))
    else:
        digest = ""  # Loading it raises the error.
    return ModelSpec(name, f"{version('spacy-tbsa')} {digest}", gpu_id)


@lru_cache(maxsize=4)
def load_cached_pipeline(spec: ModelSpec) -> Language:
    """Load the pipeline of `spec`, and check that this machine has the same files."""
    nlp = load_pipeline(spec.name, gpu_id=spec.gpu_id)
    if identify_model(spec.name, spec.gpu_id) != spec:
        raise TbsaError(
            f"{spec.name!r} differs between this machine and a worker. "
            "Every machine needs the same model files and the same version of spacy-tbsa."
        )
    return nlp


@cache
def _compute_bundled_digest() -> str:
    """Hash the end of each bundled file: any two sets of weights differ there, and it is quick."""
    digest = hashlib.sha256()
    for name in BUNDLED:
        for path in sorted(filter(Path.is_file, get_bundled_directory(name).rglob("*"))):
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - _SAMPLE_BYTES, 0))
                digest.update(file.read())
    return digest.hexdigest()
