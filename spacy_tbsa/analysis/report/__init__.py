"""The report: one web page that works offline, or a workbook of the same tables."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date as Date
from pathlib import Path

from ...errors import TbsaError
from ...files import back_up_file, check_output, write_output
from ..dataset import DEFAULT_PERIOD, Results, load_dataset
from ..definitions import DefinitionSource, format_definitions
from .content import build_report
from .page import is_unrecorded_page, write_page
from .workbook import write_tables

COMMAND = "report"
_WRITERS = {".html": write_page, ".htm": write_page, ".xlsx": write_tables}


def write_report(
    results: Results,
    output: str | Path,
    *,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    period: str = DEFAULT_PERIOD,
    date_order: str | None = None,
    export_date: Date | str | None = None,
    rating: str | None = None,
    aliases: DefinitionSource | None = None,
    topics: DefinitionSource | None = None,
    topics_output: str | Path | None = None,
    title: str = "Review report",
    overwrite: bool = False,
) -> list[str]:
    """Write a report, and return its line of totals followed by any warnings.

    Args:
        results: The DataFrame from `analyze`, or a results file.
        output: The page (.html) or workbook (.xlsx). It is written whole or not at all.
        by, date, period, date_order, export_date, rating, aliases, topics: As in `summarize`.
        topics_output: A file to write the report's topics to, for `topics` in a later report.
        title: The heading.
        overwrite: Whether to replace a file that is not an unmodified output of a report.
    """
    output = Path(output)
    if (write := _WRITERS.get(output.suffix.lower())) is None:
        raise TbsaError(f"The report's name must end in .html or .xlsx, unlike {output}.")
    outputs = [output] if topics_output is None else [output, Path(topics_output)]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise TbsaError(f"output and topics_output must differ, but both are {output}.")
    inputs = [Path(item) for item in (results, aliases, topics) if isinstance(item, str | Path)]
    needs_backup = not overwrite and is_unrecorded_page(output)
    may_replace = dict.fromkeys(outputs, overwrite) | {output: overwrite or needs_backup}
    for path in outputs:
        check_output(path, inputs, command=COMMAND, overwrite=may_replace[path])
    dataset = load_dataset(
        results,
        by=by,
        date=date,
        period=period,
        date_order=date_order,
        export_date=export_date,
        rating=rating,
    )
    report = build_report(dataset, title=title, topics=topics, aliases=aliases)
    with ExitStack() as stack:
        temporary_path, *topics_paths = (
            stack.enter_context(
                write_output(path, inputs, command=COMMAND, overwrite=may_replace[path])
            )
            for path in outputs
        )
        write(report, temporary_path)
        for topics_path in topics_paths:
            topics_path.write_text(format_definitions(report.definitions), "utf-8")
        backup_notes = [back_up_file(output)] if needs_backup else []
    return [report.totals, *report.warnings, *backup_notes]
