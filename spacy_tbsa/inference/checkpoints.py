"""Storing finished batches, so that a stopped run need not repeat them.

A rerun writes the whole output again, and takes a batch from the store if the same model has
predicted the same texts. So a changed input, model or option never gives a stale result.
"""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import TbsaError
from ..files import TEMPORARY_PREFIX
from .prediction import PendingBatch, Runner
from .schema import FindingCells, Prediction


class CheckpointStore:
    """Predictions in `database`. Its `directory` also holds the unfinished output."""

    def __init__(self, database: sqlite3.Connection, directory: Path) -> None:
        self.database = database
        self.directory = directory
        self.reused_count = 0

    def wrap_runner(self, runner: Runner, model_key: str) -> Runner:
        """Return `runner`, with its batches stored under `model_key` and reused if present."""
        # What this run adds is left out, or repeated batches would count as resumed.
        stored_keys = {key for (key,) in self.database.execute("SELECT key FROM predictions")}

        def submit_batch(texts: list[str]) -> PendingBatch:
            key = hashlib.sha256(json.dumps([model_key, texts]).encode()).hexdigest()
            if key in stored_keys:
                return lambda: self._load_batch(key)
            get_predictions = runner.submit(texts)
            return lambda: self._store_batch(key, get_predictions())

        return runner._replace(submit=submit_batch)

    def _store_batch(self, key: str, predictions: list[Prediction]) -> list[Prediction]:
        statement = "REPLACE INTO predictions VALUES (?, ?)"
        self.database.execute(statement, (key, json.dumps(predictions)))
        return predictions

    def _load_batch(self, key: str) -> list[Prediction]:
        query = self.database.execute("SELECT batch FROM predictions WHERE key = ?", (key,))
        batch = json.loads(query.fetchone()[0])
        self.reused_count += len(batch)
        return [Prediction([*map(FindingCells._make, cells)], *rest) for cells, *rest in batch]


@contextmanager
def open_checkpoints(output: Path) -> Iterator[CheckpointStore]:
    """Yield the store beside the file `output`. It is removed once the block succeeds."""
    output = output.resolve()
    directory = output.with_name(f".{output.name}.resume")
    directory.mkdir(mode=0o700, exist_ok=True)
    try:
        connection = sqlite3.connect(directory / "journal", timeout=0, isolation_level=None)
        with closing(connection) as database:
            # The lock is held until the process ends, however it ends.
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS predictions (key TEXT PRIMARY KEY, batch TEXT)"
            )
            for leftover in directory.glob(f"{TEMPORARY_PREFIX}*"):
                shutil.rmtree(leftover)
            yield CheckpointStore(database, directory)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise TbsaError(f"Another run is writing {output}.") from None
        raise TbsaError(
            f"Cannot store checkpoints in {directory}: {error}. It can be deleted."
        ) from None
    shutil.rmtree(directory)
