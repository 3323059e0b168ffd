"""Fetching the public data and verifying it. `spacy project assets` accepts a wrong checksum."""

import hashlib
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.files import write_file_atomically


@dataclass(frozen=True)
class Assets:
    """`base` is a URL or a directory that holds the files at `OWNER/REPO/COMMIT/PATH`.

    A relative directory starts from `root`, the repository. Steps run inside `project`.
    """

    base: str
    root: Path = Path("..")

    @property
    def project(self) -> Path:
        return self.root / "project"

    @property
    def corpus(self) -> Path:
        return self.root / "corpus"

    def fetch(self, pattern: str) -> list[Path]:
        """Return verified local copies of the listed files whose paths end in `pattern`."""
        listed = (line.split(maxsplit=1) for line in read_lines(self.project / "data.sha256"))
        return [
            self._fetch_file(name, digest)
            for digest, name in listed
            if fnmatch(name, f"*{pattern}")
        ]

    def _fetch_file(self, name: str, digest: str) -> Path:
        local = self.project / "assets" / name
        if local.exists() and _compute_digest(local.read_bytes()) == digest:
            return local
        base = self.base if "://" in self.base else (self.root / self.base).resolve().as_uri()
        url = f"{base.rstrip('/')}/{quote(name)}"
        try:
            with urlopen(url, timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise TbsaError(f"Could not fetch {url}: {error}") from error
        if _compute_digest(content) != digest:
            raise TbsaError(f"{url} does not match its checksum in data.sha256.")
        local.parent.mkdir(parents=True, exist_ok=True)
        with write_file_atomically(local) as temporary_path:
            temporary_path.write_bytes(content)
        return local


def read_lines(path: Path) -> list[str]:
    """Return the lines of `path` that are not blank."""
    # Not `splitlines`, which also breaks at characters that reviews contain.
    return [line for line in path.read_text("utf8", "replace").split("\n") if line.strip()]


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
