"""The counts that `spacy-tbsa analyze` prints when it ends."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from ..errors import TbsaError
from ..tables import Row, Table
from .messages import format_count, format_counts


class RunStatistics:
    """Counts of input rows, findings, languages and problems."""

    def __init__(self) -> None:
        self.row_count = 0
        self.kinds: Counter[str] = Counter()
        self.polarities: Counter[str] = Counter()
        self.languages: Counter[str] = Counter()
        self.problems: Counter[str] = Counter()
        self.first_problem = ""

    def count_rows(self, results: Table) -> Table:
        """Return `results`, counted as they are iterated."""
        names = ("row", "kind", "polarity", "language", "problem")
        get_cells = itemgetter(*map(results.columns.index, names))

        def stream_rows() -> Iterator[Row]:
            # A row counts once, under the first language and first problem of its text columns.
            last_read_row = last_marked_row = 0
            for row in results:
                self.row_count, kind, polarity, language, problem = get_cells(row.cells)
                if kind:
                    self.kinds[kind] += 1
                if kind == "target":
                    self.polarities[polarity] += 1
                if language and last_read_row != self.row_count:
                    last_read_row = self.row_count
                    self.languages[language] += 1
                if problem and last_marked_row != self.row_count:
                    last_marked_row = self.row_count
                    self.problems[problem.partition(":")[0]] += 1
                    self.first_problem = self.first_problem or f"row {self.row_count}: {problem}"
                yield row

        return replace(results, stream=stream_rows)

    def format_lines(self) -> Iterator[str]:
        """Yield the summary of the run."""
        targets = format_count(self.kinds["target"], "target")
        polarities = f": {format_counts(self.polarities)}" if self.polarities else ""
        yield f"Found {targets} in {format_count(self.row_count, 'row')}{polarities}."
        if self.kinds["opinion"] or self.kinds["request"]:
            opinions = format_count(self.kinds["opinion"], "opinion")
            requests = format_count(self.kinds["request"], "request")
            yield f"Found {opinions} without a target, and {requests}."
        if self.languages.keys() - {"en"}:
            yield f"Rows by language: {format_counts(self.languages)}."
        if self.problems:
            marked = format_count(self.problems.total(), "row")
            yield f"Marked {marked} with a problem: {format_counts(self.problems)}."

    def check_analysed(self) -> None:
        """Raise `TbsaError` if no text was analysed."""
        if not (self.languages or self.kinds):
            cause = self.first_problem or "no text has a word in it (--text-column)"
            raise TbsaError(f"Nothing was analysed; {cause}.")
