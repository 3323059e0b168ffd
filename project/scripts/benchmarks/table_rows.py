"""The rows of each table in the docs, header first. A missing result is "not run"."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from statistics import mean, stdev
from typing import Any

from ..results import read_results
from .recipes import ABLATIONS, CANDIDATES, HEADS, SUBTASK_DATASETS

type Rows = Iterable[Sequence[str]]
NOT_RUN = "not run"
TITLES = {
    "baseline": "roberta-base tagger",
    "setfit": "SetFit ABSA",
    "setfit_100_steps": "SetFit ABSA, 100 steps",
    "no_contextual": "no contextual embedding",
    "no_boundary": "no BR",
    "no_merged": "no MR",
    "no_attention": "no attention",
    "teacher": "from the teacher",
    "csv, shorter": "`csv`",
}
# For each column, the prefix of its sets' names and the score.
DATASET_COLUMNS = {
    "laptop14": ("laptop14/", "f"),
    "rest14": ("rest14/", "f"),
    "rest_total": ("rest_total/", "f"),
    "rest_total, no leak": ("rest_total/", "unleaked_f"),
    "Twitter": ("twitter", "f"),
    "Spanish": ("rest16_es/", "f"),
}
SUBTASK_COLUMNS = {"F1": "f", "Extraction F1": "extraction_f", "Polarity accuracy": "polarity_acc"}
BATCH_SPEED = "{ratio:.1f}× ({per_second:,.0f}/s)"
SINGLE_SPEED = "{one_text_ratio:.1f}× ({one_text_ms:.1f} ms)"
# For each table, the format of each column over the entries of the results file of that name.
ENTRY_COLUMNS = {
    "speed": {
        "Cross-domain F1": "{f1:.1%}",
        "Speed in batches": BATCH_SPEED,
        "Speed, one text at a time": SINGLE_SPEED,
    },
    "interfaces": {
        "`pipe`, sentences": "{sentences:,.0f}",
        "`pipe`, reviews": "{reviews:,.0f}",
        "One long document": "{document:,.0f}",
        "`nlp(text)`, reviews": "{single_reviews:,.0f}",
        "`n_process=2`": "{two_processes:,.0f}",
        "Same targets alone as in a batch": "{same_alone:.1%}",
    },
    "contention": {
        "Idle": "{idle_ms:.1f} ms",
        "One core busy": "{busy_ms:.1f} ms",
        "Ratio": "{ratio:.1f}×",
    },
    "service": {
        "50th percentile": "{p50_ms:.1f} ms",
        "99th percentile": "{p99_ms:.1f} ms",
        "Memory growth": "{growth_mb:.0f} MB",
    },
    "startup": {"Time": "{seconds:.2f} s", "Ratio": "{ratio:.2f}×"},
    "loading": {
        "Loading and first result": "{seconds:.2f} s",
        "Peak memory": "{peak_mb:,.0f} MB",
        "More than a blank pipeline": "{added_mb:,.0f} MB",
    },
    "formats": {
        "Reviews": "{reviews:,}",
        "Speed": "{ratio:.2f}× ({per_second:,.0f}/s)",
        "Peak memory": "{peak_mb:,.0f} MB",
    },
    "cluster": {
        "Reviews per second": "{per_second:,.0f}",
        "Command's CPU time per review": "{client_ms:.3f} ms",
        "Scheduler's": "{scheduler_ms:.3f} ms",
    },
    "gpu": {
        "Reviews in batches": BATCH_SPEED,
        "One sentence at a time": SINGLE_SPEED,
        "Same targets as CPU float32": "{same_as_cpu:.1%}",
    },
    "routing": {
        "Texts": "{texts:,}",
        "To the English model": "{english_model:,}",
        "To `multilingual`": "{multilingual_model:,}",
        "Marked": "{marked:,}",
        "Language named correctly": "{expected_language:,}",
        "CPU time per text": "{microseconds:,.0f} µs",
    },
    "routing_cost": {"CPU time added by routing": "{added_share:.1%}"},
    "topics": {"Entity": "{entity:.1%}", "Entity and attribute": "{attribute:.1%}"},
    "report": {
        "Findings": "{findings:,}",
        "Text": "{text_mb:.0f} MB",
        "Page": "{page_mb:.1f} MB",
        "Opening": "{open_seconds:.1f} s",
        "Writing": "{seconds:.0f} s",
        "Share of `analyze`'s time": "{analyze_share:.0%}",
        "Peak memory": "{peak_mb:,.0f} MB",
    },
    "training": {
        "Through spaCy": "{spacy_ms:.0f} ms",
        "Plain PyTorch": "{pytorch_ms:.0f} ms",
        "Ratio": "{ratio:.2f}×",
    },
}


def get_title(name: str) -> str:
    """Return the row title, in Markdown, of the model, tool or recipe `name`."""
    return TITLES.get(name, f"`{name}`" if name[0].islower() else name)


def format_runs(results_name: str, prefix: str, score: str = "f") -> str:
    """Return the mean, deviation and count of `score` over the runs whose names have `prefix`."""
    results = read_results(results_name)
    values = [100 * results[name][score] for name in results if name.startswith(prefix)]
    if len(values) < 2:
        return f"{values[0]:.1f} (1)" if values else NOT_RUN
    return f"{mean(values):.1f} ± {stdev(values):.1f} ({len(values)})"


def build_entry_rows(results_name: str, columns: Mapping[str, str]) -> Rows:
    """Yield a row per entry of the file `results_name`. `columns` maps titles to formats."""
    yield ["Workers" if results_name == "cluster" else "", *columns]
    if not (results := read_results(results_name)):
        yield [NOT_RUN, *("" for _ in columns)]
    for name, result in results.items():
        yield [get_title(name), *(_format_cell(cell, result) for cell in columns.values())]


def _format_cell(template: str, result: dict[str, Any]) -> str:
    try:
        return template.format_map(result)
    except KeyError:
        return ""


def _build_experiment_rows() -> Rows:
    yield ["Config", *DATASET_COLUMNS]
    for recipe in ("paper", "transformer", "transformer_long", "teacher"):
        columns = DATASET_COLUMNS.values()
        cells = [format_runs("experiments", f"{recipe}/{data}", score) for data, score in columns]
        yield [get_title(recipe), *cells]


def _build_search_rows() -> Rows:
    yield ["Recipe", *SUBTASK_DATASETS]
    for recipe in CANDIDATES:
        cells = [format_runs("search", f"{recipe}/{data}/", "dev_f") for data in SUBTASK_DATASETS]
        yield [f"`{recipe}`", *cells]


def _build_subtask_rows(
    recipes: Sequence[str], datasets: Sequence[str], columns: Mapping[str, str]
) -> Rows:
    yield ["Set", "Model", *columns]
    for dataset in datasets:
        for recipe in recipes:
            prefix = f"{recipe}/{dataset}/"
            cells = [format_runs("experiments", prefix, score) for score in columns.values()]
            yield [dataset, get_title(recipe), *cells]


def _build_adaptation_rows() -> Rows:
    runs = [name.split("/") for name in read_results("adaptation")]
    sizes = sorted({int(size) for _, _, size, _ in runs})
    yield ["Labelled sentences", *(f"{size:,}" for size in sizes)]
    for tool, dataset in dict.fromkeys((tool, dataset) for tool, dataset, *_ in runs):
        cells = [format_runs("adaptation", f"{tool}/{dataset}/{size}/") for size in sizes]
        yield [f"{get_title(tool)}, {dataset}", *(cell.replace(NOT_RUN, "") for cell in cells)]


def _build_gain_rows() -> Rows:
    yield ["Set", "Gain on test", "Least gain", "Gain printed", "On general text", "Time"]
    results = read_results("adaptation")
    for name in [name for name in results if name.endswith("/0/0")]:
        prefix = name.replace("/0/0", "/200/")
        if runs := [run for other, run in results.items() if other.startswith(prefix)]:
            gains = [run["f"] - results[name]["f"] for run in runs]
            printed, general, seconds = (
                mean(run[key] for run in runs)
                for key in ("printed_gain", "general_gain", "seconds")
            )
            cells = (f"{100 * gain:+.1f}" for gain in (mean(gains), min(gains), printed, general))
            yield [name.split("/")[1], *cells, f"{seconds:.0f} s"]


TABLES: dict[str, Callable[[], Rows]] = {
    **{name: partial(build_entry_rows, name, columns) for name, columns in ENTRY_COLUMNS.items()},
    "experiments": _build_experiment_rows,
    "search": _build_search_rows,
    "ablation": partial(
        _build_subtask_rows, ["paper", *ABLATIONS], SUBTASK_DATASETS, SUBTASK_COLUMNS
    ),
    "heads": partial(_build_subtask_rows, HEADS, ["laptop14"], SUBTASK_COLUMNS),
    "given": partial(
        _build_subtask_rows,
        ["paper", "transformer", "transformer_long"],
        SUBTASK_DATASETS,
        {"Accuracy": "given_acc"},
    ),
    "adaptation": _build_adaptation_rows,
    "adaptation_gain": _build_gain_rows,
}
