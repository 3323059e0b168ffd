"""`spacy-tbsa train`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ..errors import TbsaError
from . import labelled, options
from .messages import print_messages

if TYPE_CHECKING:
    from ..tuning.training import Comparison, TrainingResult


def train(
    data: labelled.Data,
    output: Annotated[Path, options.create_output_option("The directory for the new pipeline.")],
    model: options.Model = "default",
    dev: Annotated[Path | None, Option(help="A labelled file to measure on.")] = None,
    dev_share: Annotated[
        float | None,
        Option(
            min=0,
            max=0.9,
            help="Measure on this share of DATA, and not by cross-validation. 0 trains on all.",
        ),
    ] = None,
    epochs: Annotated[
        int | None, Option(min=1, help="Passes over the data. Without it, more data gets fewer.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For shuffling and dropout.")] = 0,
    keep_worse: Annotated[
        bool, Option("--keep-worse", help="Save the new weights even if they score worse.")
    ] = False,
    overwrite: options.Overwrite = False,
    gpu_id: options.GpuId = -1,
    empty: labelled.Empty = None,
    text_column: options.TextColumn = None,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    sheet: options.Sheet = None,
) -> None:
    """Fine-tune a model on labelled files, and print its F1 before and after."""
    from ..tables import ReadOptions
    from ..tuning.saving import check_output_directory, is_pipeline_directory, save_pipeline
    from ..tuning.splitting import split_dev

    if dev and dev_share is not None:
        raise TbsaError("Pass either --dev or --dev-share, not both.")
    check_output_directory(output, overwrite=overwrite)
    reading = text_column, empty, ReadOptions(file_format, encoding, header_row, sheet)
    records = labelled.read_records(data, *reading, other_paths=[dev] if dev else [])
    dev_records = labelled.read_records([dev], *reading, other_paths=data) if dev else None
    if dev_share is not None:
        dev_records = split_dev(records, dev_share)[1]
        if dev_share and not dev_records:
            raise TbsaError(f"--dev-share {dev_share} selects none of the {len(records):,} texts.")

    # spaCy and PyTorch take seconds to import, so the checks above come first.
    from ..tuning.training import Recipe, train_pipeline

    nlp = labelled.load_model(model, [record.text for record in records], gpu_id)
    with labelled.print_warnings(), _show_progress() as on_step:
        result = train_pipeline(
            records,
            dev_records,
            nlp,
            seed,
            recipe=Recipe(epochs=epochs),
            keep_worse=keep_worse,
            on_step=on_step,
        )
    print_messages(*result.notes)
    _print_scores(result)
    if result.regression and keep_worse:
        print_messages(result.regression)
    elif result.regression:
        message = f"{result.regression} Check the labels, or add more (or pass --keep-worse)."
        if is_pipeline_directory(output):
            raise TbsaError(f"{message} {output} is unchanged.")
        print_messages(message, "The new weights are discarded, and the starting ones are saved.")
    save_pipeline(nlp, output, overwrite=overwrite)
    print_messages(f"Wrote {output}. Use it with --model {output.resolve()}")


def _print_scores(result: TrainingResult) -> None:
    if result.dev:
        text_count = len(result.dev.before.gold)
        scope = f"{text_count:,} dev texts"
        if result.fold_count > 1:
            scope = f"{text_count:,} texts, by {result.fold_count}-fold cross-validation"
        for kind in result.dev.before.kinds:
            _print_comparison(result.dev, kind, scope)
    if result.general:
        _print_comparison(result.general, "targets", "general text")
    elif result.dev:
        print_messages("There is no general text in the model's language to measure forgetting on.")


def _print_comparison(comparison: Comparison, kind: str, scope: str) -> None:
    from ..tuning.evaluation import CONFIDENCE, MEASURE_BY_KIND

    measure = MEASURE_BY_KIND[kind]
    gain = comparison.after.estimate_gain(comparison.before, measure)
    verdict = (
        "  The interval includes zero: this may be chance." if gain.low <= 0 <= gain.high else ""
    )
    typer.echo(f"F1 of {kind} on {scope} ({CONFIDENCE:.0%} interval)")
    typer.echo(f"Before  {comparison.before.estimate(measure).format()}")
    typer.echo(f"After   {comparison.after.estimate(measure).format()}")
    typer.echo(f"Change  {gain.format('+')}{verdict}")


@contextmanager
def _show_progress() -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that updates a progress bar, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Training", total=None)
        yield lambda completed, total: progress.update(task, completed=completed, total=total)
