"""Writing output files atomically, and never over a file of the user's.

A command records the SHA-256 of each output in the user's state directory. A file is that
command's own output only while it has a recorded digest, so neither a similar file nor an output
that has been edited since is replaced without `overwrite`. Where there can be no record, as in a
new container, a command may judge by the content instead (`predates_records`), and then keeps a
backup.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import TbsaError

TEMPORARY_PREFIX = ".tmp-"


def check_output(
    path: Path, inputs: Iterable[Path] = (), *, command: str, overwrite: bool = False
) -> None:
    """Raise `TbsaError` unless `command` may write the file `path`.

    Args:
        path: The output file.
        inputs: Files that are never replaced, even with `overwrite`.
        command: The name under which earlier outputs were recorded.
        overwrite: Whether a file that `command` did not write may be replaced.
    """
    _check_writable(path)
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise TbsaError(f"The output would replace the input, {path}. Choose another name.")
    if not overwrite and path.stat().st_size and not is_own_output(path, command):
        raise TbsaError(
            f"{path} exists, and is not an unmodified output of `{command}`. "
            "Choose another name, or pass --overwrite to replace it."
        )


@contextmanager
def write_output(
    path: Path,
    inputs: Iterable[Path] = (),
    *,
    command: str,
    overwrite: bool = False,
    temporary_directory: Path | None = None,
) -> Iterator[Path]:
    """Combine `check_output`, `write_file_atomically` and `record_output`; see their parameters."""
    inputs = list(inputs)
    check_output(path, inputs, command=command, overwrite=overwrite)
    with write_file_atomically(path, temporary_directory=temporary_directory) as temporary_path:
        yield temporary_path
        # The file may have been created or edited during a long run.
        check_output(path, inputs, command=command, overwrite=overwrite)
        record_output(temporary_path, command)


@contextmanager
def write_file_atomically(path: Path, *, temporary_directory: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path to write to. It replaces `path` only if the block succeeds.

    The temporary file has the name of `path`. It is created in the same directory, or under
    `temporary_directory`, which must be on the same file system.
    """
    _check_writable(path)
    destination = path.resolve()  # Write through a symbolic link, not over it.
    parent = temporary_directory or destination.parent
    with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=parent) as directory:
        temporary_path = Path(directory, path.name)
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        if destination.exists():
            shutil.copymode(destination, temporary_path)
        temporary_path.replace(destination)


def back_up_file(path: Path) -> str:
    """Copy the unrecorded output `path` beside itself, and return a message that names the copy."""
    backup_path = path.with_name(f"{path.name}.{compute_digest(path)[:8]}.bak")
    if not backup_path.exists():
        with write_file_atomically(backup_path) as temporary_path:
            shutil.copy2(path, temporary_path)
    return (
        f"The earlier {path.name} may have been edited, so it is kept as {backup_path.name} "
        "(--overwrite keeps no copy)."
    )


def record_output(path: Path, command: str) -> None:
    """Record that `command` wrote the file `path`."""
    with suppress(OSError):  # The state directory may be read-only.
        marker = _get_state_directory() / "outputs" / command / compute_digest(path)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        (_get_state_directory() / "created").touch(exist_ok=False)


def is_own_output(path: Path, *commands: str) -> bool:
    """Return whether the file `path` is exactly what one of `commands` once wrote."""
    outputs, digest = _get_state_directory() / "outputs", compute_digest(path)
    return any((outputs / command / digest).exists() for command in commands)


def predates_records(path: Path) -> bool:
    """Return whether the file `path` was last changed before any output was recorded here."""
    try:
        return path.stat().st_mtime_ns < (_get_state_directory() / "created").stat().st_mtime_ns
    except OSError:
        return True


def compute_digest(path: Path) -> str:
    """Return the SHA-256 of the file `path`, or of the names and files in that directory."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    children = sorted(child for child in path.iterdir() if child.name != "__pycache__")
    listing = [(child.name, compute_digest(child)) for child in children]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


def _get_state_directory() -> Path:
    # Unlike `Path.home`, this does not raise for a user without a home directory.
    default = os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("XDG_STATE_HOME") or default, "spacy-tbsa")


def _check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise TbsaError(f"Cannot write {path}: there is no directory {path.parent}.")
    if path.exists() and not path.is_file():
        raise TbsaError(f"Cannot write {path}: it is a directory or a device, not a file.")
