"""Each speed benchmark runs on tiny inputs and fills its table. No test asserts a time."""

import shutil
import sys
from pathlib import Path

import pytest
import torch
from scripts.benchmarks import peers, processes
from scripts.benchmarks.tables import fill_tables
from scripts.benchmarks.timing import measure_process
from scripts.results import read_results
from spacy.util import is_package
from thinc.compat import has_cupy_gpu

from spacy_tbsa.errors import TbsaError

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def measure(run_command, tiny_bert):
    def measure(command, *arguments, **variables):
        tiny = ["--models", "fast", "--scale", 0.002, "--baseline-model", tiny_bert]
        thread_count = torch.get_num_threads()
        run_command(command, *tiny, *arguments, **variables)
        torch.set_num_threads(thread_count)

    return measure


def get_last_row(table):
    *_, row, _ = fill_tables(f"<!-- table: {table} -->\n<!-- end -->").splitlines()
    return [cell.strip() for cell in row.split("|")[1:-1]]


@pytest.mark.parametrize(
    "benchmark",
    ["interfaces", "contention", "service", "startup", "loading", "formats", "cluster"],
)
def test_benchmark_fills_every_cell_of_its_table(benchmark, measure, monkeypatch):
    # Each format and worker starts a process.
    monkeypatch.setattr(processes, "OUTPUT_FORMATS", ())
    monkeypatch.setattr(processes, "WORKER_COUNTS", (1,))
    measure("cpu-speed", only=benchmark)
    assert all(get_last_row(benchmark))


def test_models_are_compared_with_the_baseline(measure):
    measure("cpu-speed", only="models")
    results = read_results("speed")
    ratio = results["fast"]["per_second"] / results["baseline"]["per_second"]
    assert results["fast"]["ratio"] == pytest.approx(ratio, abs=1e-3)
    assert results["fast"]["f1"] > 0


@pytest.mark.skipif(not is_package(peers.SETFIT_CANDIDATE_PIPELINE), reason="needs en_core_web_sm")
def test_peers_are_trained_and_measured(measure, monkeypatch, tiny_bert):
    monkeypatch.setattr(peers, "SPANCAT_STEPS", 2)
    monkeypatch.setattr(peers, "SETFIT_ENCODER", tiny_bert)
    monkeypatch.setattr("scripts.benchmarks.throughput.SETFIT_SENTENCE_COUNT", 10)
    measure("peer-speed", "--setfit-steps", 1)
    assert list(read_results("speed")) == ["spancat", "setfit_1_steps"]


@pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU")
def test_gpu_results_agree_with_the_cpu(measure):
    from thinc.api import require_cpu

    try:
        measure("gpu-speed", gpu=0)
    finally:
        require_cpu()
    assert read_results("gpu")["fast"]["same_as_cpu"] == 1.0


def test_unknown_benchmark_is_an_error(measure):
    with pytest.raises(TbsaError, match="The benchmarks are models"):
        measure("cpu-speed", only="modles")


def test_failed_process_is_an_error_with_its_message():
    with pytest.raises(TbsaError, match="status 1:\nno input"):
        measure_process([sys.executable, "-c", "raise SystemExit('no input')"])


def test_docs_tables_are_those_of_the_results_files(run_command, project):
    shutil.copytree(REPOSITORY / "project/results", project / "results")
    shutil.copytree(REPOSITORY / "docs", project / "../docs")
    shutil.copy(REPOSITORY / "README.md", project.parent)
    run_command("tables")
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        generated = project.parent / page.relative_to(REPOSITORY)
        assert generated.read_text("utf8") == page.read_text("utf8"), (
            "Run `python -m scripts tables`."
        )
