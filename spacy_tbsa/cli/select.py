"""`spacy-tbsa select`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..errors import TbsaError
from ..files import check_output
from . import labelled, options
from .messages import format_counts, print_messages

if TYPE_CHECKING:
    from ..corpus.records import Record

_LANGUAGE_SAMPLE_SIZE = 20_000


def select(
    inputs: options.Inputs,
    output: Annotated[Path, options.create_output_option("A .jsonl, .json, .csv or .xlsx file.")],
    count: Annotated[int, Option("--count", "-n", min=1, help="How many sentences.")] = 100,
    to: labelled.To = None,
    model: options.Model = "default",
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Skip this labelled file's texts. May be repeated."),
    ] = None,
    opinions: Annotated[bool, Option("--opinions", help="Pre-label opinions too.")] = False,
    requests: Annotated[bool, Option("--requests", help="Pre-label requests too.")] = False,
    overwrite: options.Overwrite = False,
    gpu_id: options.GpuId = -1,
    text_columns: options.TextColumns = None,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    sheet: options.Sheet = None,
) -> None:
    """Export the sentences that a model is least certain of, pre-labelled, for correcting."""
    from .. import tables
    from ..corpus.sources import open_source
    from ..corpus.writing import choose_output_format, write_records
    from .outputs import is_command_output

    choose_output_format(output, to)
    sources = [open_source(path, tables.ReadOptions(), None) for path in exclude or ()]
    excluded_texts = [entry.text for source in sources for entry in source.entries]
    for path, source in zip(exclude or (), sources, strict=True):
        if not any(entry.text for entry in source.entries):
            raise TbsaError(f"--exclude {path} has no text. `spacy-tbsa convert` tells why.")
    unreadable: Counter[str] = Counter()
    with tables.copy_pipes(inputs) as paths:
        files = [*tables.list_input_files(paths, is_command_output, file_format), *(exclude or ())]
        check_output(output, files, command="select", overwrite=overwrite)
        read_options = tables.ReadOptions(
            file_format, encoding, header_row, sheet, tuple(text_columns or ())
        )
        table = tables.read_rows(paths, read_options, exclude=is_command_output)
        indices = tables.choose_text_columns(table, text_columns or [])
        print_messages(*table.notes)

        def iterate_texts(skipped: Counter[str]) -> Iterator[str]:
            for cells, problem in table:
                if problem:
                    skipped["unreadable"] += 1
                else:
                    yield from (tables.format_cell(cells[index]) for index in indices)

        # spaCy and PyTorch take seconds to import, so the checks above come first.
        from ..tuning.selection import select_uncertain

        sample = [*islice(filter(None, iterate_texts(Counter())), _LANGUAGE_SAMPLE_SIZE)]
        nlp = labelled.load_model(model, sample, gpu_id)
        selection = select_uncertain(nlp, iterate_texts(unreadable), count, exclude=excluded_texts)
    if skipped := selection.skipped + unreadable:
        print_messages(f"Skipped: {format_counts(skipped)}.")
    if not selection.records:
        raise TbsaError("The input has no sentence left to label.")
    notes = write_records(
        output,
        [_keep_kinds(record, opinions, requests) for record in selection.records],
        to=to,
        language=nlp.vocab.lang,
        predicted=True,
        command="select",
        overwrite=overwrite,
    )
    print_messages(
        *notes,
        f"Wrote {output}: the {len(selection.records):,} least certain of "
        f"{selection.candidate_count:,} sentences.",
    )


def _keep_kinds(record: Record, opinions: bool, requests: bool) -> Record:
    """A prediction that nobody is asked to correct would come back as a gold label."""
    if not opinions:
        targets = tuple(replace(target, opinion=None) for target in record.targets)
        record = replace(record, targets=targets, opinions=None)
    return record if requests else replace(record, requests=None)
