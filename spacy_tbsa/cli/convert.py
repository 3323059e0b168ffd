"""`spacy-tbsa convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import TbsaError
from ..files import check_output
from . import labelled, options
from .messages import print_messages


def convert(
    data: labelled.Data,
    output: Annotated[
        Path | None,
        options.create_output_option(
            "A .spacy, .jsonl, .json, .csv, .xlsx or .txt file. Without it, only checks."
        ),
    ] = None,
    to: labelled.To = None,
    language: Annotated[
        str | None, Option(help="The tokenizer for a .spacy file.", show_default="en")
    ] = None,
    overwrite: options.Overwrite = False,
    empty: labelled.Empty = None,
    text_column: options.TextColumn = None,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    sheet: options.Sheet = None,
) -> None:
    """Check labelled files, and write them for spaCy or for an annotation tool."""
    from ..corpus.writing import choose_output_format, write_records
    from ..tables import ReadOptions

    if not output and (to or language or overwrite):
        raise TbsaError("--to, --language and --overwrite need --output.")
    if output:
        if choose_output_format(output, to) != "spacy" and language:
            raise TbsaError("--language applies only to a .spacy output.")
        check_output(output, data, command="convert", overwrite=overwrite)
    read_options = ReadOptions(file_format, encoding, header_row, sheet)
    records = labelled.read_records(data, text_column, empty, read_options, max_problem_count=None)
    if output:
        notes = write_records(
            output, records, to=to, language=language or "en", overwrite=overwrite
        )
        print_messages(*notes, f"Wrote {output}.")
