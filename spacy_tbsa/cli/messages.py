"""Messages for the user. They go to standard error, and only results to standard output."""

from collections import Counter

import typer

# One character for one, so that offsets still hold. The last ranges reorder what follows them.
_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_REPLACEMENTS = dict.fromkeys(_CONTROLS, "\ufffd") | dict.fromkeys(map(ord, "\t\r\n"), " ")


def sanitize_terminal_text(text: str) -> str:
    """Return `text` without characters that move the cursor, set colours or retitle a window."""
    return text.translate(_REPLACEMENTS)


def print_messages(*lines: str) -> None:
    """Print each of `lines`, sanitised, to standard error."""
    for line in lines:
        typer.echo(sanitize_terminal_text(line), err=True)


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, as in `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_counts(counts: Counter[str]) -> str:
    """Return `counts`, highest first, as in `12 positive, 3 negative`."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
