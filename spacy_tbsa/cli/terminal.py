"""Results in a terminal: each text with its findings coloured, and a progress bar."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ..inference.schema import get_result_columns
from ..tables import Row, Table, format_cell
from .messages import sanitize_terminal_text

# The sign and the word repeat the colour, for terminals without one.
_STYLES = {
    "positive": ("+", "green"),
    "negative": ("-", "red"),
    "neutral": ("=", "blue"),
    "request": (">", "magenta"),
}
_MIN_MARGIN = 5
_MIN_TARGET_WIDTH = 16
_PREVIEW_CHARACTERS = 200


def print_results(results: Table, input_columns: list[str], text_indices: Sequence[int]) -> None:
    """Print `results`, which were predicted for `text_indices` of `input_columns`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can encode every character.
    console = Console(highlight=False)
    columns = get_result_columns(len(text_indices))
    records = (
        dict(zip(columns, cells, strict=False), inputs=cells[len(columns) :])
        for cells, _ in results
    )
    for (_, column), group in groupby(
        records, lambda record: (record["row"], record.get("column"))
    ):
        rows = list(group)
        index = text_indices[0] if column is None else input_columns.index(column)
        text = format_cell(rows[0]["inputs"][index])
        if column is None or text.strip() or rows[0]["problem"]:
            console.print(_render_text(console, text, rows), soft_wrap=True)


@contextmanager
def show_progress(results: Table, table: Table) -> Iterator[Table]:
    """Yield `results`. In a terminal, iterating them advances a bar over the rows of `table`."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield results
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        row_count = sum(1 for _ in table)
        task = progress.add_task("Analysing", total=row_count)

        def stream_rows() -> Iterator[Row]:
            for row in results:
                if row.cells[0] % 100 == 0 or row.cells[0] == row_count:
                    progress.update(task, completed=row.cells[0])
                yield row

        yield replace(results, stream=stream_rows)


def _render_text(console: Console, plain_text: str, rows: list[dict[str, Any]]) -> Text:
    text = Text(sanitize_terminal_text(plain_text))
    findings = [row for row in rows if row["kind"]]
    names = [sanitize_terminal_text(row["target"] or "(no target)") for row in findings]
    width = max([_MIN_TARGET_WIDTH, *map(cell_len, names)])
    lines = []
    for row, name in zip(findings, names, strict=True):
        label = row["polarity"] or row["kind"]
        sign, colour = _STYLES[label]
        emphasis = f"{'bold' if row['target'] else 'italic'} {colour}"
        text.stylize(emphasis, row["start"], row["end"])
        lines.append(
            Text.assemble(
                (f"{sign} {set_cell_size(name if row['polarity'] else '', width)}", emphasis),
                (f"  {label:8}", colour),
                (f"  {row['score']:.2f}", "dim"),
                (f"  {sanitize_terminal_text(row['opinion'] or '')}", "italic"),
            )
        )
    if problem := rows[0]["problem"]:
        text.truncate(_PREVIEW_CHARACTERS, overflow="ellipsis")
        lines.append(Text(f"! {problem}", "yellow"))
    if column := rows[0].get("column"):
        text = Text.assemble((f"{sanitize_terminal_text(column)}: ", "dim"), text)
    number = str(rows[0]["row"])
    margin = max(_MIN_MARGIN, len(number) + 2)
    wrapped = text.wrap(console, max(console.width - margin, 20))
    block = Text()
    for index, line in enumerate([*wrapped, *(lines or [Text("no findings", "dim")])]):
        line.rstrip()
        block.append(f"{'' if index else number:>{margin - 2}}  ", "dim")
        block.append(line).append("\n")
    return block
