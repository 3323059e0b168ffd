"""The JSON files in `results/`, from which the docs' tables are generated."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from spacy_tbsa.files import write_file_atomically

RESULTS_DIRECTORY = Path("results")


def read_results(name: str) -> dict[str, Any]:
    """Return the entries of the results file `name`, or none if it does not exist."""
    path = RESULTS_DIRECTORY / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def write_result(name: str, key: str, value: Any) -> None:
    """Print `value` and store it under `key` in the results file `name`, from any process."""
    RESULTS_DIRECTORY.mkdir(exist_ok=True)
    rounded = json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 4))
    print(key, json.dumps(rounded), flush=True)
    with (
        FileLock(RESULTS_DIRECTORY / f".{name}.lock"),
        write_file_atomically(RESULTS_DIRECTORY / f"{name}.json") as temporary_path,
    ):
        temporary_path.write_text(json.dumps({**read_results(name), key: rounded}, indent=1) + "\n")


def write_result_if_missing(name: str, key: str, measure: Callable[[], Any]) -> None:
    """Store the return value of `measure`, unless the results file `name` already has `key`."""
    if key not in read_results(name):
        write_result(name, key, measure())
