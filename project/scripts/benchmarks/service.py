"""The latency of single texts: beside a busy process, and in a threaded service under load."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter, sleep

import numpy as np
import psutil
from spacy.language import Language

from spacy_tbsa.pipelines import load_pipeline, predict_findings

from ..results import write_result
from .throughput import WARM_UP_COUNT, measure_latency_ms
from .timing import SpeedOptions

THREAD_COUNT = 4
REQUESTS_PER_SECOND = 100
REQUEST_COUNT = 1500


def measure_contention(options: SpeedOptions) -> None:
    """Store the latency of `nlp(text)` for each model in `options`, idle and with one core busy."""
    for name in options.models:
        nlp = load_pipeline(name)
        measure_latency_ms(nlp, options.test_sentences)  # Both measurements then have warm caches.
        idle_ms = measure_latency_ms(nlp, options.test_sentences)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
            try:
                busy_ms = measure_latency_ms(nlp, options.test_sentences)
            finally:
                busy_process.kill()
        result = {"idle_ms": idle_ms, "busy_ms": busy_ms, "ratio": busy_ms / idle_ms}
        write_result("contention", name, result)


def measure_service(options: SpeedOptions) -> None:
    """Store latency percentiles and memory growth of each model in `options` under steady load."""
    # A new word in each request shows whether the vocabulary grows.
    texts = [
        f"{options.train_sentences[index % len(options.train_sentences)]} Order x{index}."
        for index in range(options.scale_count(REQUEST_COUNT))
    ]
    for name in options.models:
        nlp = load_pipeline(name)
        with ThreadPoolExecutor(THREAD_COUNT) as executor:
            warm_up_texts = options.test_sentences[: THREAD_COUNT * WARM_UP_COUNT]
            list(executor.map(partial(_handle_request, nlp), warm_up_texts))
            start_bytes, start_time, requests = _get_resident_bytes(), perf_counter(), []
            # Requests arrive on schedule however late the responses are, so queueing counts.
            for index, text in enumerate(texts):
                arrival_time = start_time + index / REQUESTS_PER_SECOND
                sleep(max(0, arrival_time - perf_counter()))
                requests.append((arrival_time, executor.submit(_handle_request, nlp, text)))
            latencies = [future.result() - arrival_time for arrival_time, future in requests]
            growth_mb = (_get_resident_bytes() - start_bytes) / 1e6
        p50_ms, p99_ms = 1000 * np.percentile(latencies, [50, 99])
        write_result("service", name, {"p50_ms": p50_ms, "p99_ms": p99_ms, "growth_mb": growth_mb})


def _handle_request(nlp: Language, text: str) -> float:
    """Follow the service recipe of docs/component.md, and return the time of the response."""
    list(predict_findings(nlp, [text]))
    return perf_counter()


def _get_resident_bytes() -> int:
    return psutil.Process().memory_info().rss
