"""`spacy-tbsa evaluate`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..errors import TbsaError
from ..files import back_up_file, check_output, write_output
from . import labelled, options
from .messages import format_counts, print_messages

# The fields of `PredictionError` that the errors file of every version has.
_ERROR_COLUMNS = (
    "kind",
    "gold",
    "gold_polarity",
    "predicted",
    "predicted_polarity",
    "start",
    "text",
)


def evaluate(
    data: labelled.Data,
    model: options.Model = "default",
    errors: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the errors here, by kind.")
    ] = None,
    overwrite: options.Overwrite = False,
    gpu_id: options.GpuId = -1,
    empty: labelled.Empty = None,
    text_column: options.TextColumn = None,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    sheet: options.Sheet = None,
) -> None:
    """Score a model on labelled files."""
    from ..tables import ReadOptions, Table, check_output_format, write_rows
    from .outputs import is_unrecorded_output

    needs_backup = False
    if errors:
        check_output_format(errors)
        columns = [*_ERROR_COLUMNS, "finding"]
        needs_backup = not overwrite and is_unrecorded_output(errors, columns, _ERROR_COLUMNS)
        overwrite |= needs_backup
        check_output(errors, data, command="evaluate", overwrite=overwrite)
    elif overwrite:
        raise TbsaError("--overwrite needs --errors.")
    read_options = ReadOptions(file_format, encoding, header_row, sheet)
    records = labelled.read_records(data, text_column, empty, read_options)
    if not any(record.targets or record.opinions or record.requests for record in records):
        raise TbsaError("There is no label to score against.")

    # spaCy and PyTorch take seconds to import, so the checks above come first.
    from ..tuning import evaluation
    from ..tuning.error_analysis import PredictionError, find_errors
    from ..tuning.splitting import select_unseen

    nlp = labelled.load_model(model, [record.text for record in records], gpu_id)
    if seen_count := len(records) - len(select_unseen(nlp, records)):
        print_messages(
            f"Warning: the model learned from {seen_count:,} of these texts, which inflates F1."
        )
    with labelled.print_warnings():
        result = evaluation.evaluate(nlp, records)
    absent = {*evaluation.POLARITIES} - result.scores["per_type"].keys()
    absent |= {f"{kind}_f" for kind in evaluation.MEASURE_BY_KIND.keys() - result.kinds}
    typer.echo(f"{'Exact match':18} Score  ({evaluation.CONFIDENCE:.0%} interval)")
    for measure, title in evaluation.MEASURE_TITLES.items():
        if measure not in absent:
            typer.echo(f"{title:18} {result.estimate(measure).format()}")
    rows = find_errors(result)
    typer.echo(f"Errors: {format_counts(Counter(row.kind for row in rows)) or 'none'}.")
    if errors:
        table = Table.from_rows([*PredictionError._fields], [[*row] for row in rows])
        with write_output(errors, command="evaluate", overwrite=overwrite) as temporary_path:
            notes = write_rows(temporary_path, table)
            if needs_backup:
                notes.append(back_up_file(errors))
        print_messages(*notes, f"Wrote {errors}.")
