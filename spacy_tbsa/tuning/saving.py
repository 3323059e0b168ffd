"""Saving a pipeline atomically, without deleting any other file."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import TbsaError
from ..files import TEMPORARY_PREFIX

if TYPE_CHECKING:
    from spacy.language import Language


def check_output_directory(path: Path, *, overwrite: bool) -> None:
    """Raise `TbsaError` unless `save_pipeline` may write to `path` with `overwrite`."""
    ancestor = next(
        directory for directory in path.resolve().parents or [path] if directory.exists()
    )
    if not (ancestor.is_dir() and os.access(ancestor, os.W_OK)):
        raise TbsaError(f"Cannot write {path}: {ancestor} is not a writable directory.")
    if not path.exists():
        return
    if not path.is_dir():
        raise TbsaError(f"Cannot write {path}: it is a file, not a directory.")
    if Path.cwd().is_relative_to(path.resolve()):
        raise TbsaError(f"Cannot replace {path}: it holds the current directory. Name a new one.")
    if is_pipeline_directory(path):
        if not overwrite:
            raise TbsaError(f"{path} already holds a model. Pass --overwrite to replace it.")
    elif names := sorted({entry.name for entry in path.iterdir()} - {".DS_Store"}):
        raise TbsaError(
            f"{path} holds {names[0]!r} and no saved pipeline, so it is never replaced. "
            "Choose another directory."
        )


def is_pipeline_directory(path: Path) -> bool:
    """Return whether spaCy has saved a pipeline in the directory `path`."""
    try:
        return "components" in json.loads((path / "meta.json").read_bytes())
    except OSError, ValueError, TypeError:
        return False


def save_pipeline(nlp: Language, path: Path, *, overwrite: bool = False) -> None:
    """Save `nlp` in the directory `path`.

    With `overwrite` it replaces the files of a saved pipeline there. Other files are kept.
    """
    check_output_directory(path, overwrite=overwrite)
    destination = path.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=destination.parent) as directory:
        new, old = Path(directory, "new"), Path(directory, "old")
        nlp.to_disk(new)
        try:
            if destination.exists():
                _copy_missing_files(destination, new)
                destination.rename(old)
            new.rename(destination)
        finally:
            if old.exists() and not destination.exists():
                old.rename(destination)


def _copy_missing_files(source: Path, destination: Path) -> None:
    def list_replaced(directory: str, names: list[str]) -> list[str]:
        counterpart = destination / Path(directory).relative_to(source)
        return [
            name
            for name in names
            if (counterpart / name).exists()
            and (Path(directory, name).is_symlink() or not Path(directory, name).is_dir())
        ]

    shutil.copytree(source, destination, symlinks=True, ignore=list_replaced, dirs_exist_ok=True)
