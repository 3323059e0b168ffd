"""`python -m scripts STEP`, as `project.yml` calls it from this directory.

Each command imports its own modules, so that it needs only its own extra.
"""

import sys
from pathlib import Path

import typer

from spacy_tbsa.errors import TbsaError

from .benchmarks import commands as benchmark_commands
from .data.assets import Assets
from .distillation import commands as distillation_commands
from .options import ACCEPT_OVERRIDES, parse_overrides

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.add_typer(distillation_commands.app)
app.add_typer(benchmark_commands.app)


@app.command("fetch")
def fetch_assets(data: str) -> None:
    """Fetch and verify all the public data from DATA, a base URL or a directory."""
    print(f"{len(Assets(data).fetch(''))} files match their checksums.")


@app.command("convert")
def convert_dataset(data: str, dataset: str, output_directory: Path, language: str = "en") -> None:
    """Write the splits of DATASET to DocBin files in OUTPUT_DIRECTORY."""
    from .data import prepare

    prepare.convert_dataset(Assets(data), dataset, output_directory, language)


@app.command("word2vec")
def train_word2vec(
    data: str, dataset: str, text: str, output_path: Path, language: str = "en"
) -> None:
    """Train word vectors for DATASET on TEXT, which is "train" or "public"."""
    from .data import prepare

    prepare.train_word2vec(Assets(data), dataset, text, output_path, language)


@app.command("package-data")
def write_package_data(data: str, output_directory: Path) -> None:
    """Rebuild the package's word lists and sample sentences in OUTPUT_DIRECTORY."""
    from .benchmarks.adaptation import write_general_text
    from .data.english_words import write_english_words

    (output_directory / "inference").mkdir(parents=True, exist_ok=True)
    write_english_words(Assets(data), output_directory / "inference/english_words.txt")
    write_general_text(Assets(data), output_directory / "tuning/general")


@app.command("word-vectors")
def build_word_vectors(data: str, output_path: Path) -> None:
    """Rebuild the word vectors that topics are computed from, at OUTPUT_PATH."""
    from . import word_vectors

    output_path.parent.mkdir(parents=True, exist_ok=True)
    word_vectors.build_word_vectors(Assets(data), output_path)


@app.command("fit", context_settings=ACCEPT_OVERRIDES)
def fit_config(
    context: typer.Context,
    config_path: Path,
    output_directory: Path,
    transformer: str = "",
    gpu_id: int = -1,
) -> None:
    """Train CONFIG_PATH, or resume from OUTPUT_DIRECTORY. Takes spaCy's config overrides."""
    import spacy

    from spacy_tbsa.pipelines import select_gpu

    from .training import fit_pipeline

    if gpu_id >= 0:
        select_gpu(gpu_id)
    overrides = parse_overrides(context) | (
        {"paths.transformer": transformer} if transformer else {}
    )
    fit_pipeline(spacy.util.load_config(config_path, overrides), output_directory, gpu_id)


if __name__ == "__main__":
    try:
        app()
    except TbsaError as error:
        sys.exit(f"Error: {error}")
