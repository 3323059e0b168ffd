"""Streaming a table through a runner, a batch at a time and in input order."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..tables import MISSING_CELL, Row, Table, format_cell
from ..tables.writing import infer_arrow_types
from .schema import COLUMN_TYPES, FindingCells, Prediction, get_result_columns, join_columns

if TYPE_CHECKING:
    from spacy.language import Language

    from .models import ModelSpec

# Batch boundaries depend on the input alone. At reduced precision a text's neighbours can affect
# it, so this is what makes resumed and distributed runs give the same file as a plain one.
BATCH_ROWS = 1000
BATCH_CHARACTERS = 1_000_000
_NO_FINDINGS = [(None,) * len(FindingCells._fields)]
_COLUMN_WIDTHS = dict.fromkeys(COLUMN_TYPES, 9) | {"target": 20, "opinion": 20, "sentence": 60}

# Blocks until a submitted batch is done, and returns its predictions.
type PendingBatch = Callable[[], list[Prediction]]


class Runner(NamedTuple):
    """Where batches run: `submit` starts one, and `get_queue_size` limits how many are pending."""

    submit: Callable[[list[str]], PendingBatch]
    get_queue_size: Callable[[], int] = lambda: 0


class _Item(NamedTuple):
    """One text cell of one input row."""

    row_number: int
    cells: list[Any]
    column: str
    text: str
    problem: str | None


def create_local_runner(model: ModelSpec | Language) -> Runner:
    """Return a runner that predicts with `model` in this process."""
    from .batch import predict_batch

    return Runner(lambda texts: partial(predict_batch, model, texts))


def predict_rows(table: Table, text_indices: Sequence[int], runner: Runner) -> Table:
    """Return the results for the columns `text_indices` of `table`. Iterating it runs `runner`."""
    result_columns = get_result_columns(len(text_indices))
    has_column = "column" in result_columns

    def stream_rows() -> Iterator[Row]:
        for item, (findings, language, problem) in _predict_items(table, text_indices, runner):
            column = [item.column] if has_column else []
            shared_cells = [language, *column, item.problem or problem, *item.cells]
            for finding in findings or _NO_FINDINGS:
                yield Row([item.row_number, *finding, *shared_cells])

    return Table(
        join_columns(result_columns, table.columns),
        stream_rows,
        get_arrow_types=lambda: [*map(COLUMN_TYPES.get, result_columns), *infer_arrow_types(table)],
        column_widths=_COLUMN_WIDTHS,
    )


def _predict_items(
    table: Table, text_indices: Sequence[int], runner: Runner
) -> Iterator[tuple[_Item, Prediction]]:
    queue: deque[tuple[list[_Item], PendingBatch]] = deque()
    for batch in _split_batches(table, text_indices):
        queue.append((batch, runner.submit([item.text for item in batch])))
        while len(queue) > runner.get_queue_size():
            items, get_predictions = queue.popleft()
            yield from zip(items, get_predictions(), strict=True)
    while queue:
        items, get_predictions = queue.popleft()
        yield from zip(items, get_predictions(), strict=True)


def _split_batches(table: Table, text_indices: Sequence[int]) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    character_count = 0
    for number, row in enumerate(table, 1):
        for index in text_indices:
            problem = row.problem or _find_problem(row.cells, index, text_indices)
            text = "" if problem else format_cell(row.cells[index])
            batch.append(_Item(number, row.cells, table.columns[index], text, problem))
            character_count += len(text)
        if len(batch) >= BATCH_ROWS or character_count >= BATCH_CHARACTERS:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch


def _find_problem(cells: list[Any], index: int, text_indices: Sequence[int]) -> str | None:
    if isinstance(cells[index], list | dict):
        return "unreadable: a list or an object instead of text"
    # Some programs omit the empty cells at the end of a row, but an unquoted line break in a
    # text also leaves a short row, which ends in words of that text.
    if cells[index] is MISSING_CELL and cells[min(text_indices)] is MISSING_CELL:
        present = [cell for cell in cells[:index] if cell is not MISSING_CELL]
        if len(present) == 1 and len(present[0].split()) > 1:
            return "unreadable: the row ends before its text column"
    return None
