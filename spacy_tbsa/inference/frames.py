"""`spacy_tbsa.analyze`: the results table as a DataFrame."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language

from ..errors import TbsaError
from ..tables import Row, Table, choose_text_columns, deduplicate_names
from .models import identify_model, load_cached_pipeline
from .prediction import create_local_runner, predict_rows
from .schema import get_result_columns, join_columns

_NUMBER_TYPES = {"row": "int64", "start": "Int64", "end": "Int64", "score": "float64"}


def analyze(
    texts: str | Iterable[str | None] | pd.DataFrame,
    model: str | Path | Language = "default",
    text_column: str | Sequence[str] | None = None,
    *,
    gpu_id: int = -1,
) -> pd.DataFrame:
    """Return a row per finding, beside the input's own columns. See docs/analyze.md.

    Args:
        texts: A string, an iterable of strings, or a DataFrame.
        model: A bundled model's name, a saved pipeline's directory, or a loaded pipeline.
        text_column: One or several column names. Needed only where none is evident.
        gpu_id: The GPU on which to load `model`, or -1 for the CPU.

    Raises:
        TbsaError: A text has a problem and none was analysed. Blank texts alone raise no error.
    """
    frame = _convert_to_frame(texts)
    columns = deduplicate_names([str(name) for name in frame.columns])
    names: Any = text_column if pd.api.types.is_list_like(text_column) else [text_column]
    indices = choose_text_columns(
        _wrap_frame(frame, columns), [str(name) for name in names if name is not None]
    )
    if isinstance(model, Language):
        if gpu_id != -1:
            raise TbsaError("`gpu_id` cannot move a loaded pipeline. Pass a name or a directory.")
        runner = create_local_runner(model)
    else:
        spec = identify_model(model, gpu_id)
        load_cached_pipeline(spec)  # A wrong model fails even where there is no text.
        runner = create_local_runner(spec)
    table = _wrap_frame(frame.iloc[:, indices], [columns[index] for index in indices])
    result_columns = get_result_columns(len(indices))
    rows = predict_rows(table, range(len(indices)), runner)
    results = pd.DataFrame(
        [row.cells[: len(result_columns)] for row in rows], columns=result_columns
    ).astype(_NUMBER_TYPES)
    problems = results["problem"].dropna()
    if len(problems) and results[["language", "kind"]].isna().all(axis=None):
        row_number = results["row"][problems.index[0]]
        raise TbsaError(f"Nothing was analysed; row {row_number}: {problems.iloc[0]}.")
    # Taken from the frame itself, so that the user's columns keep their dtypes.
    inputs = frame.iloc[results["row"].to_numpy() - 1].reset_index(drop=True)
    joined = pd.concat([results, inputs], axis=1)
    return joined.set_axis(join_columns(result_columns, columns), axis=1)


def _convert_to_frame(texts: str | Iterable[str | None] | pd.DataFrame) -> pd.DataFrame:
    if isinstance(texts, pd.Series):
        return texts.to_frame("text" if texts.name is None else texts.name)
    if isinstance(texts, pd.DataFrame):
        if not len(texts.columns):
            raise TbsaError("The DataFrame has no columns.")
        has_named_index = any(name is not None for name in texts.index.names)
        return texts.reset_index(allow_duplicates=True) if has_named_index else texts
    if isinstance(texts, bytes | Mapping | os.PathLike) or not isinstance(texts, Iterable):
        raise TbsaError(f"`analyze` takes texts or a DataFrame, not {type(texts).__name__}.")
    return pd.Series([texts] if isinstance(texts, str) else [*texts], dtype=object).to_frame("text")


def _wrap_frame(frame: pd.DataFrame, columns: list[str]) -> Table:
    def stream_rows() -> Iterator[Row]:
        for cells in frame.itertuples(index=False, name=None):
            yield Row([None if pd.isna(cell) is True else cell for cell in cells])

    return Table(columns, stream_rows)
