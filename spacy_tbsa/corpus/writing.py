"""Writing records in any labelled format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import TbsaError
from ..files import write_output
from ..tables import write_rows
from .records import Record
from .sheets import create_sheet
from .text_export import format_markup, format_triplets
from .tool_export import format_doccano, format_label_studio, format_prodigy

# Of the formats that share an extension, the first is its default.
EXTENSIONS = {
    "spacy": (".spacy",),
    "prodigy": (".jsonl",),
    "doccano": (".jsonl",),
    "label-studio": (".json",),
    "table": (".csv", ".tsv", ".xlsx", ".parquet"),
    "markup": (".txt",),
    "triplets": (".txt",),
}
# These cannot say that only some texts are labelled with a kind.
_UNIFORM_FORMATS = ("table", "markup", "triplets")


def choose_output_format(path: Path, to: str | None = None) -> str:
    """Return the format `to`, or else the default one for the extension of `path`."""
    if to is not None and to not in EXTENSIONS:
        raise TbsaError(f"--to is {to!r}, not one of {', '.join(EXTENSIONS)}.")
    choices = {to: EXTENSIONS[to]} if to else EXTENSIONS
    for name, extensions in choices.items():
        if path.suffix.lower() in extensions:
            return name
    allowed = dict.fromkeys(extension for group in choices.values() for extension in group)
    raise TbsaError(f"{path} must end in {' or '.join(allowed)}.")


def write_records(
    path: Path,
    records: Sequence[Record],
    *,
    to: str | None = None,
    language: str = "en",
    predicted: bool = False,
    command: str = "convert",
    overwrite: bool = False,
) -> list[str]:
    """Write `records` to `path`, and return notes on the labels that the format cannot hold.

    Args:
        to: A key of `EXTENSIONS`. Without it the extension decides.
        language: The tokenizer of a DocBin.
        predicted: Whether to mark the labels as a model's, where the format can.
        command: The command whose earlier, unedited output may be replaced.
        overwrite: Whether any other file may be replaced.
    """
    output_format = choose_output_format(path, to)
    notes = []
    for kind in ("opinions", "requests"):
        is_labelled = [getattr(record, kind) is not None for record in records]
        if any(is_labelled) and (output_format, kind) == ("triplets", "requests"):
            notes.append("Requests are not written: triplets cannot hold them.")
        elif any(is_labelled) and not all(is_labelled) and output_format in _UNIFORM_FORMATS:
            notes.append(f"The {kind} are not written: only some texts are labelled with them.")
        else:
            continue
        records = [replace(record, **{kind: None}) for record in records]  # type: ignore[arg-type]
    formatters: dict[str, Callable[[Sequence[Record]], str]] = {
        "prodigy": format_prodigy,
        "doccano": format_doccano,
        "label-studio": partial(format_label_studio, predicted=predicted),
        "markup": format_markup,
        "triplets": format_triplets,
    }
    with write_output(path, command=command, overwrite=overwrite) as temporary_path:
        if output_format == "spacy":
            _write_docbin(temporary_path, records, language)
        elif output_format == "table":
            notes += write_rows(temporary_path, create_sheet(records))
        else:
            temporary_path.write_bytes(formatters[output_format](records).encode())
    return notes


def _write_docbin(path: Path, records: Sequence[Record], language: str) -> None:
    import spacy

    from .docs import create_doc, write_docs

    try:
        nlp = spacy.blank(language)
    except ImportError as error:
        raise TbsaError(
            f"spaCy cannot tokenise {language!r} (--language xx needs no package): {error}"
        ) from None
    write_docs(path, (create_doc(nlp, record) for record in records))
