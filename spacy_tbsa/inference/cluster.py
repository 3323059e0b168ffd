"""Running batches on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..errors import TbsaError
from .batch import predict_batch
from .models import ModelSpec
from .prediction import PendingBatch, Runner
from .schema import Prediction

_BATCHES_PER_WORKER = 3


@contextmanager
def open_cluster_runner(
    address: str, model: ModelSpec, print_message: Callable[[str], None]
) -> Iterator[Runner]:
    """Yield a runner that predicts with `model` on the Dask scheduler at `address`.

    `print_message` reports a cluster without workers. Dask reassigns a dead worker's batches.
    """
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise TbsaError("--scheduler needs Dask: pip install 'spacy-tbsa[dask]'") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TbsaError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None

    def get_predictions(future: Any) -> list[Prediction]:
        try:
            return future.result()
        except (KilledWorker, FutureCancelledError) as error:
            raise TbsaError(f"The cluster failed: {error}") from None

    def submit_batch(texts: list[str]) -> PendingBatch:
        # Bound, because Dask searches plain arguments for task keys.
        future = client.submit(partial(predict_batch, model, texts), pure=False)
        return partial(get_predictions, future)

    with client:
        if not client.nthreads():
            print_message("Waiting for a worker to join the cluster.")
        # Evaluated for every batch, so that workers which join later get work too.
        yield Runner(submit_batch, lambda: _BATCHES_PER_WORKER * len(client.nthreads()))
