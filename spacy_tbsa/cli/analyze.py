"""`spacy-tbsa analyze`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from . import options
from .messages import print_messages

if TYPE_CHECKING:
    from ..inference.models import ModelSpec
    from ..inference.prediction import Runner


def analyze(
    inputs: options.Inputs,
    output: Annotated[
        Path | None,
        options.create_output_option(
            "A .csv, .tsv, .xlsx, .jsonl or .parquet file. Without it, results are printed."
        ),
    ] = None,
    model: options.Model = "default",
    text_columns: options.TextColumns = None,
    overwrite: options.Overwrite = False,
    gpu_id: options.GpuId = -1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    sheet: options.Sheet = None,
) -> None:
    """Find the opinions and requests in files of texts. Repeat a stopped run to resume it."""
    from .. import files, tables
    from ..errors import TbsaError
    from ..inference.checkpoints import open_checkpoints
    from ..inference.prediction import predict_rows
    from ..inference.schema import BASE_COLUMNS, RESULT_COLUMNS
    from .outputs import is_command_output, is_unrecorded_output
    from .statistics import RunStatistics
    from .terminal import print_results, show_progress

    sources = [Path("/dev/stdin") if path == Path("-") else path for path in inputs]
    if output:
        tables.check_output_format(output)
    elif overwrite:
        raise TbsaError("--overwrite needs --output.")

    # `problem` is left out, since `column` may precede it.
    is_unrecorded = bool(output and is_unrecorded_output(output, RESULT_COLUMNS[:-1], BASE_COLUMNS))
    needs_backup = is_unrecorded and not overwrite
    overwrite |= is_unrecorded

    def is_earlier_output(path: Path) -> bool:
        return is_command_output(path) or bool(output and is_unrecorded and path.samefile(output))

    read_options = tables.ReadOptions(
        file_format, encoding, header_row, sheet, tuple(text_columns or ())
    )
    with ExitStack() as stack:
        paths = stack.enter_context(tables.copy_pipes(inputs))
        if output:
            sources += tables.list_input_files(paths, is_earlier_output, file_format)
            files.check_output(output, sources, command="analyze", overwrite=overwrite)
        table = tables.read_rows(paths, read_options, exclude=is_earlier_output)
        if set(BASE_COLUMNS) <= set(table.columns) and "polarity" in table.missing_columns:
            raise TbsaError("The input mixes reviews with results. Name only the review files.")
        text_indices = tables.choose_text_columns(table, text_columns)
        print_messages(*table.notes)
        if next(iter(table), None) is None:
            raise TbsaError(f"Nothing was analysed: there is no row below {table.columns}.")

        spec, runner = stack.enter_context(_open_runner(model, gpu_id, scheduler))
        statistics = RunStatistics()
        notes = []
        if output is None:
            results = statistics.count_rows(predict_rows(table, text_indices, runner))
            print_results(results, table.columns, text_indices)
        else:
            store = stack.enter_context(open_checkpoints(output))
            runner = store.wrap_runner(runner, f"{spec.fingerprint} {gpu_id}")
            results = statistics.count_rows(predict_rows(table, text_indices, runner))
            with (
                show_progress(results, table) as results,
                files.write_output(
                    output,
                    sources,
                    command="analyze",
                    overwrite=overwrite,
                    temporary_directory=store.directory,
                ) as temporary_path,
            ):
                notes = tables.write_rows(temporary_path, results)
                if needs_backup:
                    notes.append(files.back_up_file(output))
            if store.reused_count:
                row_count = store.reused_count // len(text_indices)
                notes.append(f"Resumed: {row_count:,} rows were already done.")
            notes.append(f"Wrote {output}.")
    print_messages(*statistics.format_lines(), *notes)
    statistics.check_analysed()


@contextmanager
def _open_runner(
    model: str, gpu_id: int, scheduler: str | None
) -> Iterator[tuple[ModelSpec, Runner]]:
    # spaCy and PyTorch take seconds to import, so the input is checked first.
    from ..inference.cluster import open_cluster_runner
    from ..inference.models import identify_model, load_cached_pipeline
    from ..inference.prediction import create_local_runner

    spec = identify_model(model, gpu_id)
    # A wrong model fails here, before anything is written. On a cluster only workers need a GPU.
    load_cached_pipeline(spec._replace(gpu_id=-1) if scheduler else spec)
    if scheduler:
        with open_cluster_runner(scheduler, spec, print_messages) as runner:
            yield spec, runner
    else:
        yield spec, create_local_runner(spec)
