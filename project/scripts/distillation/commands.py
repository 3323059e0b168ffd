"""The workflow's commands that build and score the bundled models."""

from fnmatch import filter as filter_names
from pathlib import Path
from typing import Any

import typer

from ..data.assets import Assets
from ..options import ACCEPT_OVERRIDES, parse_overrides
from ..results import write_result

app = typer.Typer()


@app.command("sample-reviews")
def sample_reviews(data: str, output_path: Path) -> None:
    """Choose real reviews to label, and write them to OUTPUT_PATH as JSON Lines."""
    from . import sampling

    sampling.sample_reviews(Assets(data), output_path)


@app.command("distillation-data")
def write_distillation_data(data: str, output_directory: Path) -> None:
    """Write the teachers' labelled data and the students' text."""
    from .training_data import write_training_data

    write_training_data(Assets(data), output_directory)


@app.command("reduce-encoder")
def reduce_encoder(
    name: str, output_directory: Path, layers: str = "", pieces: int = 0, shards: Path = Path()
) -> None:
    """Copy the model NAME with only some layers, or with the pieces that suit the gold shards."""
    from .encoders import select_pieces, write_reduced_encoder

    piece_ids = select_pieces(name, pieces, _read_texts(shards, "gold/*.npz")) if pieces else []
    layer_indices = [int(index) for index in layers.split(",") if index]
    write_reduced_encoder(name, output_directory, layers=layer_indices, piece_ids=piece_ids)


@app.command("masked-language")
def train_masked_language(
    name: str, shards: Path, output_directory: Path, batch_size: int = 256, gpu_id: int = -1
) -> None:
    """Adapt the model NAME to the students' English text in SHARDS."""
    from . import masked_language

    texts = _read_texts(shards, "text/english-*.npz")
    device = f"cuda:{gpu_id}" if gpu_id >= 0 else "cpu"
    masked_language.train_masked_language(
        name, texts, output_directory, batch_size=batch_size, device=device
    )


@app.command("distil", context_settings=ACCEPT_OVERRIDES)
def fit_on_shards(
    context: typer.Context, config_path: Path, output_directory: Path, gpu_id: int = -1
) -> None:
    """Train a teacher or student, or resume from OUTPUT_DIRECTORY. Takes config overrides."""
    import spacy

    from spacy_tbsa.pipelines import select_gpu

    from . import fitting

    if gpu_id >= 0:
        select_gpu(gpu_id)
    config = spacy.util.load_config(config_path, parse_overrides(context))
    fitting.fit_on_shards(config, output_directory)


@app.command("label")
def label_shards(data: str, teacher: Path, shards: Path, pattern: str, gpu_id: int = -1) -> None:
    """Let TEACHER label the text shards in SHARDS whose names match PATTERN."""
    from . import labelling

    nlp, dev_sets = _load_with_dev_sets(data, teacher, gpu_id)
    write_result("distillation", teacher.name, labelling.select_blend(nlp, dev_sets))
    labelling.label_shards(nlp, sorted(shards.glob(f"text/{pattern}.npz")), shards / "soft")


@app.command("bundle")
def bundle_student(data: str, student: Path, gpu_id: int = -1) -> None:
    """Calibrate STUDENT on dev data, and store it in int8 in its directory `bundle`."""
    from . import bundling

    nlp, dev_sets = _load_with_dev_sets(data, student, gpu_id)
    accuracy = bundling.bundle_student(nlp, dev_sets, student / "bundle")
    write_result("distillation", student.name, accuracy)


@app.command("score")
def score_bundled_models(data: str, only: str = "*", gpu_id: int = -1) -> None:
    """Measure the model card's figures on the installed weights."""
    from spacy_tbsa.pipelines import load_pipeline
    from spacy_tbsa.pretrained import BUNDLED

    from ..benchmarks.scorecard import create_scorecard

    for name in filter_names(BUNDLED, only):
        write_result("bundled", name, create_scorecard(Assets(data), load_pipeline(name, gpu_id)))


def _read_texts(directory: Path, pattern: str) -> list[str]:
    from .shards import read_shard

    return [item.text for path in sorted(directory.glob(pattern)) for item in read_shard(path)]


def _load_with_dev_sets(data: str, run_directory: Path, gpu_id: int) -> tuple[Any, Any]:
    from spacy_tbsa.pipelines import find_component, load_pipeline

    from ..benchmarks.scorecard import load_evaluation_sets

    nlp = load_pipeline(run_directory / "model-last", gpu_id)
    multilingual = len(find_component(nlp).languages) > 1
    return nlp, load_evaluation_sets(Assets(data), "dev", multilingual=multilingual)
