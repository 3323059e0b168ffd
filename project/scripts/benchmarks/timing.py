"""The inputs of the speed benchmarks, and the timing of functions and processes."""

import random
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from time import perf_counter
from typing import Any, NamedTuple

import psutil

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.pretrained import BUNDLED

from ..data.assets import Assets
from ..data.datasets import SEMEVAL_2014, load_split

CLI_COMMAND = [str(Path(sys.executable).with_name("spacy-tbsa"))]
# -P keeps this directory's modules from shadowing installed ones.
CHILD_COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("child_process.py"))]
SENTENCES_PER_REVIEW = 2


@dataclass
class SpeedOptions:
    """What the speed benchmarks measure.

    Attributes:
        assets: The source of the texts.
        models: The bundled models to measure.
        scale: A factor on every input size and on the number of rounds.
        gpu_id: The GPU of the `gpu` benchmark.
        baseline_model: The name or directory of the baseline tagger's encoder.
        setfit_steps: A limit on SetFit's training steps, or -1 for its default of none.
    """

    assets: Assets
    models: Sequence[str] = BUNDLED
    scale: float = 1.0
    gpu_id: int = 0
    baseline_model: str = "FacebookAI/roberta-base"
    setfit_steps: int = -1

    def scale_count(self, count: int) -> int:
        """Return `count` times `scale`, and at least 1."""
        return max(1, round(count * self.scale))

    @property
    def round_count(self) -> int:
        return min(3, self.scale_count(3))

    @cached_property
    def test_sentences(self) -> list[str]:
        return self._read_sentences("test")

    @cached_property
    def train_sentences(self) -> list[str]:
        return self._read_sentences("train")

    def generate_reviews(self, count: int) -> list[str]:
        """Return `count` times `scale` texts of random sentences, so that few are repeated."""
        generator = random.Random(0)
        return [
            " ".join(generator.choices(self.train_sentences, k=SENTENCES_PER_REVIEW))
            for _ in range(self.scale_count(count))
        ]

    def _read_sentences(self, split: str) -> list[str]:
        texts = [r.text for name in SEMEVAL_2014 for r in load_split(self.assets, name, split)]
        return random.Random(0).sample(texts, len(texts))


class ProcessUsage(NamedTuple):
    """The wall-clock time, CPU time, peak resident memory and standard output of a process."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def measure_seconds(function: Callable[..., Any], *arguments: Any) -> float:
    """Return the wall-clock time of `function(*arguments)`."""
    start_time = perf_counter()
    function(*arguments)
    return perf_counter() - start_time


def measure_process(command: Sequence[Any]) -> ProcessUsage:
    """Run `command` to its end, and return what it used, its child processes included."""
    # `getrusage` would report the peak memory of this process, which a child inherits.
    peak_bytes, start_time, start_times = 0, perf_counter(), psutil.Process().cpu_times()
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        process = psutil.Popen([*map(str, command)], stdout=stdout, stderr=stderr)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in family))
                process.wait(timeout=0.1)
        seconds, times = perf_counter() - start_time, psutil.Process().cpu_times()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise TbsaError(f"{command} exited with status {process.returncode}:\n{stderr.read()}")
        cpu_seconds = sum(
            getattr(times, name) - getattr(start_times, name)
            for name in ("children_user", "children_system")
        )
        return ProcessUsage(seconds, cpu_seconds, peak_bytes / 1e6, stdout.read())


def write_texts(path: Path, texts: Sequence[str]) -> Path:
    """Write `texts` to `path`, one per line, and return `path`."""
    path.write_text("".join(f"{text}\n" for text in texts), "utf8")
    return path
