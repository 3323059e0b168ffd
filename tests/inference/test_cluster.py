"""`analyze --scheduler` against a real scheduler and two worker processes, on 127.0.0.1."""

import os

import pytest

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.inference import prediction
from spacy_tbsa.inference.models import ModelSpec, load_cached_pipeline

distributed = pytest.importorskip("distributed")


@pytest.fixture
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_result_equals_the_local_one_even_if_a_worker_dies(
    client, run_analyze, tmp_path, monkeypatch
):
    monkeypatch.setattr(prediction, "BATCH_ROWS", 3)
    texts = "".join(f"The pizza was great. The waiter was rude on day {n}.\n" for n in range(60))
    texts += "La comida estaba deliciosa pero el servicio lento.\n"

    def read_output(name, *options):
        run_analyze("-", "-o", tmp_path / name, *options, stdin=texts)
        return (tmp_path / name).read_bytes()

    local = read_output("local.csv")
    assert read_output("cluster.csv", "--scheduler", client.scheduler.address) == local
    load_counts = client.run(lambda: load_cached_pipeline.cache_info().misses)
    assert sorted(load_counts.values()) == [1, 2]  # One worker also needs the multilingual model.

    exit_marker = tmp_path / "died"

    class ExitOnce(distributed.WorkerPlugin):
        """The first worker to finish a batch exits, so that result is lost."""

        def transition(self, key, start, finish, **kwargs):
            if finish == "memory":
                try:
                    exit_marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    client.register_plugin(ExitOnce())
    assert read_output("survived.csv", "--scheduler", client.scheduler.address) == local
    assert exit_marker.exists()


def test_a_worker_with_other_weights_is_refused():
    with pytest.raises(TbsaError, match="same model files"):
        load_cached_pipeline(ModelSpec("fast", "another fingerprint"))
