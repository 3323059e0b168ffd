"""Reading labelled files into records, with a report of whatever could not be used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..errors import TbsaError
from ..tables import ReadOptions
from .labels import OPINION, TARGET, Entry, Source, normalize_label_name
from .records import Record
from .sources import check_options_apply, open_source
from .validation import create_record

type EmptyPolicy = Literal["keep", "skip"]

MIN_USABLE_SHARE = 0.25
# This many texts without a label at the end of a file suggest unfinished work.
_UNFINISHED_TEXT_COUNT = 10
_MAX_PROBLEMS_IN_ERROR = 10


class Problem(NamedTuple):
    """The `reason` why the `text` at `location` was excluded."""

    location: str
    reason: str
    text: str

    def __str__(self) -> str:
        excerpt = self.text if len(self.text) <= 40 else self.text[:39] + "…"
        return f"{self.location}: {self.reason}" + (f" ({excerpt!r})" if excerpt else "")


@dataclass
class LabelledData:
    """`records` with distinct texts, the `problems` of the others, and `notes` for the user."""

    records: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_labelled(
    *paths: str | Path,
    text_column: str | None = None,
    empty: EmptyPolicy | None = None,
    options: ReadOptions | None = None,
) -> LabelledData:
    """Read files of any labelled format.

    A text with one invalid label is excluded whole: kept, it would teach that the span is nothing.

    Args:
        paths: The files.
        text_column: The column or key of the text.
        empty: What to do with texts that either have no labels or are not labelled yet.
        options: The format, encoding, header row and sheet.

    Raises:
        TbsaError: Too little of a file is usable, or an option applies to no file.
    """
    if empty not in (None, "keep", "skip"):
        raise TbsaError(f"`empty` is {empty!r}, not 'keep' or 'skip'.")
    if not paths:
        raise TbsaError("`paths` is empty: pass at least one labelled file.")
    check_options_apply(map(Path, paths), options or ReadOptions(), text_column)
    return read_labelled_files([*map(Path, paths)], text_column, empty, options or ReadOptions())


def read_labelled_files(
    paths: Sequence[Path], text_column: str | None, empty: EmptyPolicy | None, options: ReadOptions
) -> LabelledData:
    """Like `read_labelled`, for a caller that has already run `check_options_apply`."""
    data = LabelledData()
    located_records: list[tuple[str, Record]] = []
    for path in paths:
        source = open_source(path, options, text_column)
        _remove_unlabelled(path, source, empty)
        _remove_unlinked_opinions(source)
        usable, problems = _validate_entries(path, source.entries)
        # Texts without labels survive any fault in the labels, so they prove nothing.
        labelled_count = sum(bool(r.targets or r.opinions or r.requests) for _, r in usable)
        if not usable or labelled_count < MIN_USABLE_SHARE * (labelled_count + len(problems)):
            raise _create_unusable_error(path, len(usable), problems, source.notes)
        located_records += usable
        data.problems += problems
        data.notes += [f"{path}: {note}" for note in source.notes]
    _add_distinct_records(located_records, data)
    if not data.records:
        raise _create_unusable_error(paths[0], 0, data.problems, [])
    return data


def _remove_unlabelled(path: Path, source: Source, empty: EmptyPolicy | None) -> None:
    entries = source.entries
    ambiguous = [e.may_be_unlabelled and e.labels == [] and not e.problem for e in entries]
    if empty is None and (count := sum(ambiguous)):
        ends_empty = sum(ambiguous[-_UNFINISHED_TEXT_COUNT:]) == _UNFINISHED_TEXT_COUNT
        if ends_empty or 2 * count > len(entries):
            raise TbsaError(
                f"{path}: {count:,} of {len(entries):,} texts have no target marked. Pass --empty "
                "keep if they have none, or --empty skip if they have not been labelled yet."
            )
        source.notes.append(
            f"Texts with no target marked, read as having none: {count:,} "
            "(--empty skip leaves them out)."
        )
    source.entries = [
        entry
        for entry, is_ambiguous in zip(entries, ambiguous, strict=True)
        if entry.problem or not (entry.labels is None or (is_ambiguous and empty == "skip"))
    ]
    if skipped_count := len(entries) - len(source.entries):
        source.notes.append(
            f"Texts left out as unlabelled, skipped or rejected: {skipped_count:,}."
        )


def _remove_unlinked_opinions(source: Source) -> None:
    """Without relations, every opinion would be learned as one that has no target."""
    has_links = any(
        label.link and label.kind == OPINION for e in source.entries for label in e.labels or ()
    )
    if has_links or all(
        e.supports_links or not {TARGET, OPINION} <= e.kinds for e in source.entries
    ):
        return
    source.notes.append(
        "Opinions left out: the file has no relations to link them to their targets "
        "(Label Studio exports relations only as full JSON)."
    )
    for entry in source.entries:
        entry.labels = [label for label in entry.labels or () if label.kind != OPINION]
        entry.declared_kinds -= {OPINION}


def _validate_entries(
    path: Path, entries: Sequence[Entry]
) -> tuple[list[tuple[str, Record]], list[Problem]]:
    names = {normalize_label_name(label.polarity) for e in entries for label in e.labels or ()}
    signed = bool(names & {"-", "-1"})
    # One undeclared opinion or request shows that the whole file was labelled with that kind.
    file_kinds = {kind for entry in entries for kind in entry.kinds - entry.declared_kinds}
    usable, problems = [], []
    for entry in entries:
        location = f"{path}, {entry.location}"
        try:
            record = create_record(entry, file_kinds | entry.declared_kinds, signed=signed)
            usable.append((location, record))
        except ValueError as error:
            problems.append(Problem(location, str(error), entry.text))
    return usable, problems


def _add_distinct_records(
    located_records: Sequence[tuple[str, Record]], data: LabelledData
) -> None:
    groups: dict[str, list[tuple[str, Record]]] = defaultdict(list)
    for location, record in located_records:
        groups[record.text.strip()].append((location, record))
    repeat_count = 0
    for group in groups.values():
        location, record = group[0]
        conflicts = [
            other_location
            for kind in ("targets", "opinions", "requests")
            for other_location in _find_conflicts(group, kind)
        ]
        if conflicts:
            others = "; ".join(dict.fromkeys(conflicts))
            data.problems.append(
                Problem(location, f"contradicts the same text at {others}", record.text)
            )
            continue
        for _, other in group[1:]:
            if other.text == record.text:
                opinions = other.opinions if record.opinions is None else record.opinions
                requests = other.requests if record.requests is None else record.requests
                record = replace(record, opinions=opinions, requests=requests)
        data.records.append(record)
        repeat_count += len(group) - 1
    if repeat_count:
        data.notes.append(f"Repeats with the same labels, counted once: {repeat_count:,}.")


def _find_conflicts(group: Sequence[tuple[str, Record]], kind: str) -> list[str]:
    """Return the locations whose labels of `kind` differ from the first that has any."""
    labels: list[tuple[str, list[tuple[Any, ...]]]] = []
    for location, record in group:
        if (items := getattr(record, kind)) is not None:
            indent = len(record.text) - len(record.text.lstrip())
            spans = items if kind == "requests" else [(x.start, x.end, x.polarity) for x in items]
            labels.append((location, [(a - indent, b - indent, *rest) for a, b, *rest in spans]))
    return [location for location, spans in labels if spans != labels[0][1]]


def _create_unusable_error(
    path: Path, usable_count: int, problems: Sequence[Problem], notes: Sequence[str]
) -> TbsaError:
    lines = [f"{path} has too few usable labelled texts: {usable_count:,}.", *notes]
    lines += map(str, problems[:_MAX_PROBLEMS_IN_ERROR])
    if len(problems) > _MAX_PROBLEMS_IN_ERROR:
        lines.append(f"... and {len(problems) - _MAX_PROBLEMS_IN_ERROR:,} more.")
    return TbsaError("\n  ".join(lines))
