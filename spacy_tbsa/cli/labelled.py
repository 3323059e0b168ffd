"""The options and steps that the commands on labelled files share."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .messages import format_counts, print_messages
from .options import create_input_option

if TYPE_CHECKING:
    from spacy.language import Language

    from ..corpus.records import Record
    from ..tables import ReadOptions


class EmptyChoice(StrEnum):
    """The values of `--empty`."""

    keep = "keep"
    skip = "skip"


Data = Annotated[
    list[Path],
    Argument(
        metavar="DATA...",
        help="Labelled files: Prodigy, doccano or Label Studio JSON, a spreadsheet, SemEval XML, "
        "#### or marked-up text, or a DocBin.",
    ),
]
To = Annotated[
    str | None,
    Option(
        metavar="FORMAT",
        help="prodigy (default) or doccano for .jsonl, markup (default) or triplets for .txt.",
    ),
]
Empty = Annotated[
    EmptyChoice | None,
    create_input_option(
        "--empty", "keep|skip", "Texts with no target marked: have none, or are unlabelled."
    ),
]


def read_records(
    paths: Sequence[Path],
    text_column: str | None,
    empty: EmptyChoice | None,
    read_options: ReadOptions,
    *,
    other_paths: Sequence[Path] = (),
    max_problem_count: int | None = 20,
) -> list[Record]:
    """Read the labelled files at `paths`, and print what they hold.

    `other_paths` are the command's other files, to which an option may apply instead. At most
    `max_problem_count` problems are printed.
    """
    from ..corpus.reading import read_labelled_files
    from ..corpus.sources import check_options_apply

    check_options_apply([*paths, *other_paths], read_options, text_column)
    data = read_labelled_files(paths, text_column, empty.value if empty else None, read_options)
    printed = data.problems[:max_problem_count]
    print_messages(*data.notes, *map(str, printed))
    if data.problems:
        advice = " `spacy-tbsa convert` lists them all." if printed != data.problems else ""
        print_messages(f"Texts left out for a problem: {len(data.problems):,}.{advice}")
    polarities = Counter(target.polarity for record in data.records for target in record.targets)
    summary = f"Texts: {len(data.records):,}. Targets: {format_counts(polarities) or 'none'}."
    for kind in ("opinions", "requests"):
        if labelled := [spans for r in data.records if (spans := getattr(r, kind)) is not None]:
            summary += f" {kind.title()}: {sum(map(len, labelled)):,}."
    print_messages(summary)
    return data.records


def load_model(model: str, texts: Sequence[str], gpu_id: int) -> Language:
    """Load `model`, or the multilingual model if `texts` need it, on the device `gpu_id`."""
    from ..pipelines import load_pipeline
    from ..tuning.languages import choose_model

    chosen = choose_model(model, texts)
    if chosen != model:
        print_messages(f"Model: {chosen}, since some texts are not in English.")
    return load_pipeline(chosen, gpu_id)


@contextmanager
def print_warnings() -> Iterator[None]:
    """Print the warnings that the block raises as plain messages, each once."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    print_messages(*dict.fromkeys(f"Warning: {warning.message}" for warning in caught))
