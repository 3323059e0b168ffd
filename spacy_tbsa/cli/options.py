"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def create_input_option(name: str, metavar: str, help: str, **limits: Any) -> Any:
    """Declare the option `name` in the panel on reading input, with `metavar`, `help`, `limits`."""
    return Option(
        name, metavar=metavar, help=help, rich_help_panel="If the input is misread", **limits
    )


def create_output_option(help: str) -> Any:
    """Declare `--output`, with a command's own `help`."""
    return Option("--output", "-o", help=help)


Inputs = Annotated[
    list[Path],
    Argument(
        metavar="INPUT...",
        help="CSV, TSV, xlsx, JSON, Parquet or text files, directories, or - for standard input.",
    ),
]
Model = Annotated[
    str, Option("--model", help="'default', 'fast', 'multilingual' or a pipeline's directory.")
]
GpuId = Annotated[int, Option("--gpu-id", "-g", min=-1, help="The GPU to use, or -1 for the CPU.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an output that this command did not write.")
]
TextColumn = Annotated[
    str | None, create_input_option("--text-column", "NAME", "The text's column or key.")
]
TextColumns = Annotated[
    list[str] | None,
    Option("--text-column", metavar="NAME", help="A column of texts. May be repeated."),
]
Format = Annotated[
    str | None,
    create_input_option("--format", "EXTENSION", "Such as csv, or txt for a text per line."),
]
Encoding = Annotated[str | None, create_input_option("--encoding", "NAME", "Such as cp1251.")]
HeaderRow = Annotated[
    int | None,
    create_input_option("--header-row", "N", "The row of column names, or 0 for none.", min=0),
]
Sheet = Annotated[str | None, create_input_option("--sheet", "NAME", "The sheet to read.")]
ExportDate = Annotated[
    str | None,
    Option("--export-date", metavar="YYYY-MM-DD", help="The day that '3 weeks ago' counts from."),
]
