"""Opening a file of any labelled format as entries, each with its location in the file."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException

from ..errors import TbsaError
from ..tables import READERS, ReadOptions, TextFile, get_file_format, read_rows
from . import tool_formats
from .docbin import read_docbin
from .labels import Entry, Source, create_entry, parse_items
from .markup import BRACE_MARK, TARGET_MARK, parse_markup
from .research_formats import parse_semeval, parse_tagged, parse_triplets, read_semeval_sentences
from .sheet_columns import has_label_columns
from .sheets import read_sheet

_JSON_FORMATS = ("json", "jsonl", "ndjson")
_WORKBOOK_OPTIONS = ("text_column", "header_row", "sheet")
_OPTIONS_BY_FORMAT = {
    "txt": ("encoding",),
    "parquet": ("text_column",),
    **dict.fromkeys(_JSON_FORMATS, ("text_column", "encoding")),
    **dict.fromkeys(("csv", "tsv"), ("text_column", "encoding", "header_row")),
    **dict.fromkeys(("xlsx", "xlsm", "xls", "ods"), _WORKBOOK_OPTIONS),
}
_TRIPLETS = re.compile(r"####\s*\[\s*[(\[\]]")


def check_options_apply(
    paths: Iterable[Path], options: ReadOptions, text_column: str | None
) -> None:
    """Raise `TbsaError` if `text_column` or one of `options` applies to none of `paths`."""
    formats = sorted({_get_format(path, options) for path in paths})
    for name in ("text_column", "encoding", "header_row", "sheet"):
        is_used = any(name in _OPTIONS_BY_FORMAT.get(extension, ()) for extension in formats)
        if getattr(options, name, text_column) is not None and not is_used:
            raise TbsaError(
                f"--{name.replace('_', '-')} does not apply to {', '.join(formats)} files."
            )


def open_source(path: Path, options: ReadOptions, text_column: str | None) -> Source:
    """Read the file at `path`, with those of `options` and `text_column` that apply to it."""
    if path.is_dir():
        raise TbsaError(f"{path} is a directory. Name the labelled files in it.")
    if not path.is_file():
        raise TbsaError(f"There is no file {path}.")
    file_format = _get_format(path, options)
    if file_format == "xml":
        return _read_xml(path)
    if file_format == "spacy":
        return read_docbin(path)
    if file_format not in READERS:
        formats = ", ".join([*READERS, "xml", "spacy"])
        advice = (
            "Unzip it first" if file_format == "zip" else f"The formats are {formats} (--format)"
        )
        raise TbsaError(f"Cannot read '{file_format}' files. {advice}.")
    if file_format == "txt":
        return _read_marked_lines(TextFile(path, options.encoding))
    if file_format in _JSON_FORMATS and (
        source := _read_json(TextFile(path, options.encoding), text_column)
    ):
        return source
    names = ("format", *_OPTIONS_BY_FORMAT.get(file_format, ()))
    options = ReadOptions(**{key: value for key, value in vars(options).items() if key in names})
    options = replace(options, expected_columns=(text_column or "text", "target", "polarity"))
    return read_sheet(read_rows(path, options), text_column)


def _get_format(path: Path, options: ReadOptions) -> str:
    return (options.format or get_file_format(path) or "txt").lower()


def _parse_lines(
    file: TextFile, parse: Callable[[str], Iterable[Entry]], expected_form: str
) -> Source:
    def parse_line(line: str) -> Iterable[Entry]:
        problem = file.create_row([line]).problem
        return [Entry(problem=problem)] if problem else parse(line.rstrip("\r\n"))

    lines = ((f"line {n}", line) for n, line in enumerate(file.read_lines(), 1) if line.strip())
    return Source(list(parse_items(lines, parse_line, expected_form)), file.notes)


def _read_marked_lines(file: TextFile) -> Source:
    lines = [line for line in file.read_lines() if line.strip()]
    if 2 * sum("####" in line for line in lines) > len(lines):
        return _parse_lines(file, _parse_tokenized_line, "text####tags or tokens####[triplets]")
    if not any(TARGET_MARK.search(line) or BRACE_MARK.search(line) for line in lines):
        raise TbsaError(
            f"{file.path} has no labels: neither #### nor marks like [battery|+]. "
            "If it is a table or JSON, pass --format."
        )
    return _parse_lines(file, _parse_markup_line, "[words|label|opinion]")


def _parse_markup_line(line: str) -> list[Entry]:
    record = parse_markup(line, complete=True)
    # A file that quotes only each target's deciding opinion does not claim to mark all opinions.
    deciding = {(target.opinion, target.polarity) for target in record.targets}
    opinions = [o for o in record.opinions or () if ((o.start, o.end), o.polarity) not in deciding]
    entry = create_entry(replace(record, opinions=tuple(opinions)))
    return [replace(entry, may_be_unlabelled=not record.mentions)]


def _parse_tokenized_line(line: str) -> list[Entry]:
    if "####" not in line:
        raise ValueError("there is no ####")
    return [create_entry(parse_triplets(line) if _TRIPLETS.search(line) else parse_tagged(line))]


def _read_json(file: TextFile, text_key: str | None) -> Source | None:
    """Return None if the file is a table, with a target in each object."""
    (content,), problem = file.create_row(["".join(file.read_lines()).strip()])

    def parse(item: Any) -> Iterator[Entry]:
        return tool_formats.parse_item(item, text_key)

    first_line, *other_lines = re.split(r"[\r\n]", content, maxsplit=1)
    try:
        first_value = _load_json(first_line)
    except ValueError:
        first_value = None
    if other_lines and (first_value is not None or not re.match(r"\[|\{\s*[\r\n]", content)):
        if _is_table_row(first_value):
            return None
        return _parse_lines(file, lambda line: parse(_load_json(line)), tool_formats.EXPECTED_FORM)
    try:
        if problem:
            raise ValueError(problem)
        value = _load_json(content) if content else []
    except ValueError as error:
        raise TbsaError(f"Cannot read {file.path}: {error}.") from None
    items = value if isinstance(value, list) else [value]
    if items and _is_table_row(items[0]):
        return None
    numbered = ((f"item {number}", item) for number, item in enumerate(items, 1))
    return Source(list(parse_items(numbered, parse, tool_formats.EXPECTED_FORM)), file.notes)


def _is_table_row(value: Any) -> bool:
    return isinstance(value, dict) and has_label_columns(
        key for key, cell in value.items() if not isinstance(cell, list | dict)
    )


def _load_json(content: str) -> Any:
    try:
        return json.loads(content, strict=False)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in content else ""
        raise ValueError(f"not JSON at {line}column {error.colno}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _read_xml(path: Path) -> Source:
    try:
        sentences = list(read_semeval_sentences(path))
    except DefusedXmlException:
        raise TbsaError(f"{path} declares XML entities, which are never expanded.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise TbsaError(f"Cannot read {path} as XML: {error}.") from None
    if not sentences:
        raise TbsaError(f"{path} is not SemEval XML: it has no <sentence>.")
    items = ((f"sentence {s.get('id', number)}", s) for number, s in enumerate(sentences, 1))
    return Source(list(parse_items(items, _parse_sentence, "<aspectTerm term polarity from to>")))


def _parse_sentence(sentence: Element) -> list[Entry]:
    text, labels = parse_semeval(sentence)
    # SemEval's strings have more errors than its offsets, so a string can only confirm them.
    labels = [t if text[t.start : t.end] == t.words else t._replace(words=None) for t in labels]
    return [Entry(text, labels)]
