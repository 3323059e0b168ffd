"""Generating the docs' tables, between `<!-- table: NAME -->` and `<!-- end -->`, and plot."""

import re
from pathlib import Path

from spacy_tbsa.pretrained import BUNDLED

from ..results import read_results
from . import model_card_rows, table_rows

TABLES = {**table_rows.TABLES, **model_card_rows.TABLES}
MODEL_COLOUR, PEER_COLOUR = "#0b6bcb", "#6b7280"
_MARKED_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def fill_tables(markdown: str) -> str:
    """Return `markdown` with each marked table generated from the results files."""

    def format_table(match: re.Match[str]) -> str:
        header, *rows = TABLES[match[2]]()
        lines = [f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows]]
        return "".join([match[1], *lines, match[3]])

    return _MARKED_TABLE.sub(format_table, markdown)


def write_tables(repository: Path) -> None:
    """Update the tables and the plot in the README and the docs of `repository`."""
    for page in [repository / "README.md", *repository.glob("docs/*.md")]:
        page.write_text(fill_tables(page.read_text("utf8")), "utf8")
    _plot_f1_against_speed(repository / "docs/images/speed.svg")


def _plot_f1_against_speed(output_path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", ylabel="Cross-domain F1")
    axes.set_xlabel("Speed on two cores, times a batched roberta-base tagger")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.15, y=0.2)
    for name, result in read_results("speed").items():
        if "f1" in result:
            point = result["ratio"], 100 * result["f1"]
            colour = MODEL_COLOUR if name in BUNDLED else PEER_COLOUR
            title = table_rows.get_title(name).replace("`", "")
            axes.scatter(*point, color=colour, s=60)
            axes.annotate(
                title, point, (0, 8), textcoords="offset points", color=colour, ha="center"
            )
    # Without a date or random ids, the file changes only when the figures do.
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(output_path, metadata={"Date": None})
