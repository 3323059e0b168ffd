"""`spacy-tbsa report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import TbsaError
from ..files import check_output
from . import options
from .messages import print_messages


def report(
    results: Annotated[Path, Argument(help="A file written by `spacy-tbsa analyze`.")],
    output: Annotated[
        Path, options.create_output_option("The page (.html) or workbook (.xlsx) to write.")
    ],
    rating: Annotated[
        str | None, Option(metavar="COLUMN", help="Rank complaints by their cost in these ratings.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Compare the groups in this column. May be repeated."),
    ] = None,
    date: Annotated[
        str | None, Option(metavar="COLUMN", help="Show what changed over these dates.")
    ] = None,
    period: Annotated[
        str | None, Option(help="The trend's step: day, week, month (default), quarter or year.")
    ] = None,
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy|ymd", help="How to read a date like 03/04/2026.")
    ] = None,
    export_date: options.ExportDate = None,
    topics: Annotated[
        Path | None,
        Option(metavar="FILE", help="Use these topics. Without it, OUTPUT.topics.txt is written."),
    ] = None,
    aliases: Annotated[
        Path | None,
        Option(metavar="FILE", help="Lines like 'price: cost, value' that merge targets."),
    ] = None,
    title: Annotated[str, Option(help="The report's heading.")] = "Review report",
    overwrite: options.Overwrite = False,
) -> None:
    """Turn results into a report: what to fix first, what people love and ask for, what changed."""
    from ..analysis.dataset import DEFAULT_PERIOD
    from ..analysis.report import COMMAND, write_report

    if period is not None and date is None:
        raise TbsaError("--period applies to a column of dates. Name it with --date.")
    topics_output, notes = None, []
    if topics is None and output.name:
        path = output.with_suffix(".topics.txt")
        try:
            # Even --overwrite keeps it: the option is about the output that the user named.
            check_output(path, [results, *filter(None, [aliases])], command=COMMAND)
        except TbsaError:
            notes.append(f"Left {path} as it is, and did not use it. To use it, pass --topics.")
        else:
            topics_output = path
            notes.append(f"To edit these topics or keep them for a later report: --topics {path}")
    totals, *warnings = write_report(
        results,
        output,
        by=by,
        date=date,
        period=DEFAULT_PERIOD if period is None else period,
        date_order=date_order,
        export_date=export_date,
        rating=rating,
        aliases=aliases,
        topics=topics,
        topics_output=topics_output,
        title=title,
        overwrite=overwrite,
    )
    print_messages(f"Wrote {output}: {totals}.", *warnings, *notes)
