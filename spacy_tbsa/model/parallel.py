"""Spreading batches over the cores of a CPU."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

# Python's share of each batch holds the interpreter lock, so more threads stop helping.
MAX_THREADS = 8
_IMPORTING_PROCESS = os.getpid()


def limit_threads_after_fork() -> None:
    """Run torch on one thread in a forked child, which would wait for its parent's for ever."""
    if os.getpid() != _IMPORTING_PROCESS:
        torch.set_num_threads(1)


def map_batches[Item, Result](
    function: Callable[[Item], Result], batches: Sequence[Item], *, parallel: bool, uses_torch: bool
) -> list[Result]:
    """Apply `function` to each of `batches`, if `parallel` then with one on each torch thread.

    The operations are too small to share out between threads. So if `function` `uses_torch`,
    torch has one thread for each batch.
    """
    thread_count = torch.get_num_threads()
    if not parallel or min(thread_count, len(batches)) == 1:
        return [*map(function, batches)]
    initializer = _use_one_thread if uses_torch else None
    try:
        with ThreadPoolExecutor(min(thread_count, MAX_THREADS), initializer=initializer) as pool:
            return [*pool.map(function, batches)]
    finally:
        if uses_torch:
            torch.set_num_threads(thread_count)


def _use_one_thread() -> None:
    torch.get_num_threads()  # A thread's first call would otherwise undo the next line.
    torch.set_num_threads(1)
