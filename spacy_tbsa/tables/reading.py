"""Reading files and directories of any supported format as one table."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..errors import TbsaError
from .base import MISSING_CELL, ReadOptions, Row, Table, concatenate_tables, get_file_format
from .binary import read_parquet, read_workbook
from .delimited import has_numeric_column, read_delimited
from .grid import SAMPLE_ROW_COUNT, has_known_name
from .json_formats import read_json
from .names import deduplicate_names
from .text import TextFile, read_plain_text

STANDARD_INPUT = Path("-")
SOURCE_COLUMN = "source"
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*"([^"\\]|\\.)*+"\s*(,\s*"|\]\s*$)')
_FORMAT_OPTIONS = ("encoding", "header_row", "sheet")


class Reader(NamedTuple):
    """A format's `read` function, and the `options` of `ReadOptions` that it uses."""

    read: Callable[[Path, ReadOptions], Table]
    options: tuple[str, ...]


READERS = {
    **dict.fromkeys(["csv", "tsv"], Reader(read_delimited, ("encoding", "header_row"))),
    **dict.fromkeys(["xlsx", "xlsm", "xls", "ods"], Reader(read_workbook, ("header_row", "sheet"))),
    **dict.fromkeys(["jsonl", "ndjson", "json"], Reader(read_json, ("encoding",))),
    "parquet": Reader(read_parquet, ()),
    "txt": Reader(read_plain_text, ("encoding",)),
}


def read_rows(
    paths: Path | Iterable[Path],
    options: ReadOptions | None = None,
    *,
    exclude: Callable[[Path], bool] = lambda path: False,
) -> Table:
    """Read one table. A file that is no table raises `TbsaError`; a bad row has a `problem`.

    Args:
        paths: Files or directories. Unless it is one file, a `source` column is added.
        options: How to read each file. An option that no file's format uses is an error.
        exclude: Returns whether to skip a file that was found in a directory.
    """
    paths = [paths] if isinstance(paths, Path) else list(paths)
    options = options or ReadOptions()
    files = list_input_files(paths, exclude, options.format)
    formats = {path: _choose_format(path, options) for path in files}
    _check_options(options, set(formats.values()))
    if files == paths and len(files) == 1:
        return _read_file(files[0], replace(options, format=formats[files[0]]))
    tables = {}
    for path, file_format in formats.items():
        try:
            tables[str(path)] = _read_file(path, replace(options, format=file_format))
        except TbsaError as error:
            raise TbsaError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    reserved = [SOURCE_COLUMN]
    for path, table in zip(files, list(tables.values()), strict=True):
        table.columns = deduplicate_names(table.columns, reserved)
        constants = _parse_partitions(path) if formats[path] == "parquet" else {}
        tables[str(path)] = _add_constants(table, constants | {SOURCE_COLUMN: str(path)})
    table = concatenate_tables(tables)
    table.notes.insert(0, f"Input files: {len(files):,}.")
    children = [child for path in paths if path.is_dir() for child in _list_directory(path)]
    resolved = {file.resolve() for file in files}
    if skipped := [child.name for child in children if child.resolve() not in resolved]:
        examples = ", ".join(skipped[:5]) + (", ..." if len(skipped) > 5 else "")
        table.notes.insert(1, f"Files not read: {len(skipped):,} ({examples}).")
    return table


def list_input_files(
    paths: Iterable[Path],
    exclude: Callable[[Path], bool] = lambda path: False,
    file_format: str | None = None,
) -> list[Path]:
    """Return `paths` with each directory replaced by its table files, recursively and sorted.

    In a directory, hidden files, `_metadata` files and those that `exclude` accepts are skipped.
    With `file_format`, so are files of other formats, unless none has that extension.
    """
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            children = [child for child in _list_directory(path) if not exclude(child)]
            supported = [child for child in children if get_file_format(child) in READERS]
            if file_format:
                supported = [c for c in children if get_file_format(c) == file_format] or children
            if not supported:
                raise TbsaError(f"{path} has no file that ends in .{', .'.join(READERS)}.")
        elif path.is_file():
            supported = [path]
        else:
            raise TbsaError(f"There is no file {path}.")
        for file in supported:
            files.setdefault(file.resolve(), file)
    return list(files.values())


@contextmanager
def copy_pipes(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """Yield `paths` with `-` and named pipes copied to files, as readers make several passes."""
    with tempfile.TemporaryDirectory() as directory:
        files = list(paths)
        for index, path in enumerate(files):
            is_stdin = path == STANDARD_INPUT
            if is_stdin or path.is_fifo():
                files[index] = Path(directory, f"input-{index + 1}{path.suffix}")
                with (
                    nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb") as pipe,
                    files[index].open("wb") as file,
                ):
                    shutil.copyfileobj(pipe, file)
        yield files


def _list_directory(directory: Path) -> Iterator[Path]:
    for path in sorted(directory.iterdir()):
        # Spark's markers start with _, and Excel's lock files with ~$.
        is_marker = path.name.startswith("_") and get_file_format(path) not in READERS
        if is_marker or path.name.startswith((".", "~$")):
            continue
        if path.is_file():
            yield path
        elif not path.exists() and get_file_format(path) in READERS:
            raise TbsaError(f"{path} is a link to a file that does not exist.")
        elif path.is_dir() and not directory.resolve().is_relative_to(path.resolve()):
            yield from _list_directory(path)


def _choose_format(path: Path, options: ReadOptions) -> str:
    file_format = (options.format or get_file_format(path) or "txt").lower().removeprefix(".")
    if file_format in ("txt", "csv", "tsv") and not options.format:
        lines = islice(TextFile(path, options.encoding).read_lines(), SAMPLE_ROW_COUNT)
        if _JSON_START.match("".join(lines)):
            return "json"
        if file_format == "txt" and _is_delimited_table(path, options):
            return "csv"
    if file_format not in READERS:
        raise TbsaError(f"Cannot read {file_format!r} files. The formats are {', '.join(READERS)}.")
    return file_format


def _is_delimited_table(path: Path, options: ReadOptions) -> bool:
    """Tell a text per line from a table on standard input, or one that Excel saved as `.txt`."""
    try:
        table = read_delimited(path, options)
    except TbsaError:
        return False
    if len(table.columns) == 1:
        return False
    rows = [row.cells for row in islice(table, SAMPLE_ROW_COUNT)]
    is_split = 2 * sum(cells[1] is not MISSING_CELL for cells in rows) >= len(rows)
    return is_split and (has_known_name(table.columns, options) or has_numeric_column(rows))


def _check_options(options: ReadOptions, formats: set[str]) -> None:
    used = {name for file_format in formats for name in READERS[file_format].options}
    for name in _FORMAT_OPTIONS:
        # header_row=0 is true of every format that has no header.
        if getattr(options, name) and name not in used:
            raise TbsaError(
                f"--{name.replace('_', '-')} does not apply to {', '.join(sorted(formats))} "
                "files. Remove it, or pass the input's --format."
            )


def _read_file(path: Path, options: ReadOptions) -> Table:
    if not path.stat().st_size:
        raise TbsaError("The input is empty.")
    return READERS[str(options.format)].read(path, options)


def _parse_partitions(path: Path) -> dict[str, str | None]:
    """Return the columns that a Parquet dataset stores in directory names, as in `year=2026`."""
    pairs = (unquote(name).split("=", 1) for name in path.parent.parts if "=" in name)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _add_constants(table: Table, constants: dict[str, str | None]) -> Table:
    constants = {name: value for name, value in constants.items() if name not in table.columns}
    values = list(constants.values())
    get_types = table.get_arrow_types
    return replace(
        table,
        columns=[*table.columns, *constants],
        stream=lambda: (Row(cells + values, problem) for cells, problem in table),
        get_arrow_types=get_types and (lambda: [*get_types(), *["string"] * len(values)]),
    )
