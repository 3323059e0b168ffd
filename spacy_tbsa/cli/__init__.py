"""The `spacy-tbsa` command. Commands import their work when they run, so `--help` is instant."""

import atexit
import gc
import sys
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from ..errors import TbsaError
from .analyze import analyze
from .convert import convert
from .evaluate import evaluate
from .messages import sanitize_terminal_text
from .report import report
from .select import select
from .train import train

_GC_THRESHOLD = 200_000


class _StrictCommand(TyperCommand):
    """Refuses a repeated single-valued option, of which the parser would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, parameters = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(parameters).items():
            if count > 1 and not (parameter.multiple or getattr(parameter, "is_flag", False)):
                ctx.fail(f"{parameter.opts[0]} takes one value, but is given {count} times.")
        return super().parse_args(ctx, args)


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (analyze, report, convert, train, evaluate, select):
    app.command(cls=_StrictCommand)(command)


@app.callback()
def describe_program() -> None:
    """Find what texts have opinions about, and what the opinions are."""


def main() -> None:
    """Run the command line. An error that the user can correct prints no traceback."""
    # Importing spaCy and PyTorch creates a million objects. At the default threshold, and again
    # at exit, the garbage collector spends seconds scanning them.
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)
    try:
        app()
    except (TbsaError, OSError) as error:
        sys.exit("\n".join(map(sanitize_terminal_text, f"Error: {error}".split("\n"))))
