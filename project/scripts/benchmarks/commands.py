"""The benchmark commands of `python -m scripts`. DATA is the public data's URL or directory."""

from pathlib import Path

import typer

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.pretrained import BUNDLED

from ..data.assets import Assets
from ..options import ACCEPT_OVERRIDES, parse_overrides
from ..results import write_result

app = typer.Typer()


@app.command("experiment", context_settings=ACCEPT_OVERRIDES)
def run_experiments(
    context: typer.Context,
    data: str,
    only: str = typer.Option("*", help="Space-separated patterns over RECIPE/DATASET/SEED."),
    search: bool = typer.Option(False, help="Compare recipes on dev, without the test split."),
    gpu_id: int = -1,
    processes: int = typer.Option(1, min=1, help="The number of runs at a time."),
    checkpoints: bool = typer.Option(True, help="Save each run's state, so that it can resume."),
    model_directory: Path | None = typer.Option(None, help="Local Hugging Face models, by name."),
) -> None:
    """Do the training runs that have no result yet. Takes spaCy's config overrides."""
    from . import experiments

    options = experiments.RunOptions(
        Assets(data),
        search=search,
        gpu_id=gpu_id,
        process_count=processes,
        checkpoints=checkpoints,
        model_directory=model_directory,
        overrides=parse_overrides(context),
    )
    experiments.run_experiments(options, only)


@app.command("training-cost", context_settings=ACCEPT_OVERRIDES)
def measure_training_cost(context: typer.Context, data: str) -> None:
    """Time a training step through spaCy and in plain PyTorch."""
    from . import experiments, training_cost

    options = experiments.RunOptions(Assets(data), overrides=parse_overrides(context))
    training_cost.measure_training_cost(options)


@app.command("speed")
def measure_speed(
    data: str,
    only: str = typer.Option("*", help="Space-separated benchmarks. * is the quick CPU ones."),
    models: str = typer.Option(" ".join(BUNDLED), help="Space-separated bundled models."),
    scale: float = typer.Option(1.0, help="A factor on the input sizes."),
    gpu_id: int = typer.Option(0, min=0, help="The GPU of the `gpu` benchmark."),
    baseline_model: str = "FacebookAI/roberta-base",
    setfit_steps: int = typer.Option(-1, help="A limit on SetFit's steps. By default, none."),
) -> None:
    """Measure speed and memory. The machine must be idle."""
    from . import processes, service, throughput
    from .timing import SpeedOptions

    quick_benchmarks = {
        "models": throughput.measure_models,
        "interfaces": throughput.measure_input_shapes,
        "contention": service.measure_contention,
        "service": service.measure_service,
        "startup": processes.measure_startup,
        "loading": processes.measure_loading,
        "formats": processes.measure_formats,
        "cluster": processes.measure_cluster,
    }
    benchmarks = quick_benchmarks | {
        "spancat": throughput.measure_spancat,
        "setfit": throughput.measure_setfit,
        "gpu": throughput.measure_gpu,
    }
    names = list(quick_benchmarks) if only == "*" else only.split()
    if unknown := [name for name in names if name not in benchmarks]:
        raise TbsaError(f"`only` has {unknown}. The benchmarks are {', '.join(benchmarks)}.")
    options = SpeedOptions(
        Assets(data), models.split(), scale, gpu_id, baseline_model, setfit_steps
    )
    for name in names:
        benchmarks[name](options)


@app.command("adapt")
def run_adaptation(
    data: str, only: str = "*", search: bool = False, gpu_id: int = -1, processes: int = 1
) -> None:
    """Do the fine-tuning runs that match ONLY and have no result yet."""
    from . import adaptation

    adaptation.run_adaptation(
        Assets(data), only, search=search, gpu_id=gpu_id, process_count=processes
    )


@app.command("routing")
def measure_routing(data: str) -> None:
    """Count which model `analyze` selects for texts of known languages, and time that."""
    from . import routing

    for name, result in routing.measure_routing(Assets(data)).items():
        write_result("routing", name, result)
    for model in ("default", "fast"):
        write_result("routing_cost", model, routing.measure_routing_cost(Assets(data), model))


@app.command("topics")
def measure_topics(data: str, split: str = "test") -> None:
    """Score the topics of `default` against ROAST's categories."""
    from . import topics

    topics.measure_topics(Assets(data), split)


@app.command("report")
def measure_report(data: str, review_count: int = 200_000) -> None:
    """Measure the time to write and open a large report. Needs Chromium."""
    from . import report

    report.measure_report(Assets(data), review_count)


@app.command("screenshot")
def capture_screenshot() -> None:
    """Write the docs' image of a report. Needs Chromium."""
    from . import report

    report.capture_screenshot(Path(".."))


@app.command("tables")
def write_tables() -> None:
    """Generate the tables and the plot of the docs from the results files."""
    from . import tables

    tables.write_tables(Path(".."))
