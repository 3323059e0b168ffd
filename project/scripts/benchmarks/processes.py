"""Time and memory of whole processes: start-up, streaming, `analyze` and Dask."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from ..results import write_result
from .timing import (
    CHILD_COMMAND,
    CLI_COMMAND,
    ProcessUsage,
    SpeedOptions,
    measure_process,
    write_texts,
)

OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
FORMAT_REVIEW_COUNT = 50_000
STREAMED_REVIEW_COUNT = 5000
CLUSTER_REVIEW_COUNT = 8000
WORKER_COUNTS = (1, 2)


def measure_startup(options: SpeedOptions) -> None:
    """Store the seconds of `import spacy` and of the shortest commands, as `options` scales."""
    with TemporaryDirectory() as directory:
        input_path = write_texts(Path(directory, "input.txt"), options.test_sentences[:3])
        commands: dict[str, list[Any]] = {
            'python -c "import spacy"': [sys.executable, "-c", "import spacy"],
            "spacy-tbsa analyze three-lines.txt": [*CLI_COMMAND, "analyze", input_path],
            "spacy-tbsa --help": [*CLI_COMMAND, "--help"],
        }
        seconds = {
            name: median(measure_process(command).seconds for _ in range(options.round_count))
            for name, command in commands.items()
        }
    import_seconds = next(iter(seconds.values()))
    for name, value in seconds.items():
        write_result("startup", name, {"seconds": value, "ratio": value / import_seconds})


def measure_loading(options: SpeedOptions) -> None:
    """Store the loading time of each model in `options`, and the memory it adds when streaming."""
    with TemporaryDirectory() as directory:
        reviews = options.generate_reviews(STREAMED_REVIEW_COUNT)
        input_path = write_texts(Path(directory, "input.txt"), reviews)
        blank_mb = measure_process([*CHILD_COMMAND, "blank", input_path]).peak_mb
        for name in options.models:
            usage = measure_process([*CHILD_COMMAND, name, input_path])
            memory = {"peak_mb": usage.peak_mb, "added_mb": usage.peak_mb - blank_mb}
            write_result("loading", name, {"seconds": float(usage.output), **memory})


def measure_formats(options: SpeedOptions) -> None:
    """Store the speed and memory of `analyze` to each format, on as many reviews as `options` asks.

    The model is `fast`, with which reading and writing take the largest share of the time.
    """
    reviews = options.generate_reviews(FORMAT_REVIEW_COUNT)
    runs = [(extension, reviews) for extension in OUTPUT_FORMATS]
    with TemporaryDirectory() as directory:
        input_path = write_texts(Path(directory, "input.txt"), reviews)
        usage = measure_process([*CHILD_COMMAND, "fast", input_path])
        pipe_rate = len(reviews) / usage.seconds
        _write_format_result("nlp.pipe", len(reviews), usage, pipe_rate)
        # The shorter run shows whether memory grows with the input.
        for extension, texts in [*runs, ("csv, shorter", reviews[: len(reviews) // 5 + 1])]:
            usage = _measure_analyze(texts, extension.partition(",")[0], "--model", "fast")
            _write_format_result(extension, len(texts), usage, pipe_rate)


def measure_cluster(options: SpeedOptions) -> None:
    """Store the speed of `analyze` with the first model in `options` on local Dask workers."""
    from distributed import LocalCluster

    reviews = options.generate_reviews(CLUSTER_REVIEW_COUNT)
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    for worker_count in WORKER_COUNTS:
        with LocalCluster(n_workers=worker_count, **settings) as cluster:  # type: ignore[arg-type]
            arguments = ["--model", options.models[0], "--scheduler", cluster.scheduler_address]
            # Enough chunks for every worker to load the model.
            _measure_analyze(reviews[: len(reviews) // 4 + 1], "parquet", *arguments)
            startup = _measure_analyze(reviews[:1], "parquet", *arguments)
            scheduler_start = process_time()  # The scheduler runs in this process.
            usage = _measure_analyze(reviews, "parquet", *arguments)
            scheduler_seconds = process_time() - scheduler_start
        result = {
            "per_second": len(reviews) / (usage.seconds - startup.seconds),
            "client_ms": 1000 * (usage.cpu_seconds - startup.cpu_seconds) / len(reviews),
            "scheduler_ms": 1000 * scheduler_seconds / len(reviews),
        }
        write_result("cluster", str(worker_count), result)


def _measure_analyze(texts: list[str], extension: str, *arguments: str) -> ProcessUsage:
    with TemporaryDirectory() as directory:
        input_path = write_texts(Path(directory, "input.txt"), texts)
        output_path = Path(directory, f"output.{extension}")
        return measure_process([*CLI_COMMAND, "analyze", input_path, "-o", output_path, *arguments])


def _write_format_result(
    name: str, review_count: int, usage: ProcessUsage, pipe_rate: float
) -> None:
    rate = review_count / usage.seconds
    speed = {"per_second": rate, "ratio": rate / pipe_rate}
    write_result("formats", name, {"reviews": review_count, **speed, "peak_mb": usage.peak_mb})
