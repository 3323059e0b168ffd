"""Locating labels in their text. A label that cannot be located raises `ValueError`."""

import re
from collections.abc import Sequence
from itertools import accumulate, islice, product
from typing import Any, NamedTuple
from unicodedata import normalize

from .labels import Label, compute_gap, strip_span
from .records import Offsets


class Location(NamedTuple):
    """The character offsets of a label, and those of its link if the file gives offsets for it."""

    span: Offsets
    link: Offsets | None


def locate_labels(text: str, labels: Sequence[Label], *, browser_offsets: bool) -> list[Location]:
    """Return the location of each of `labels` in `text`.

    Tools and their versions count in different units, so each unit is tried, the format's own
    first. `browser_offsets` is that of `Entry`.
    """
    utf16_choices = [browser_offsets, not browser_offsets] if max(text) > "\uffff" else [False]
    crlf_choices = [False, True] if "\r\n" in text else [False]
    readings: list[tuple[bool, list[Location]]] = []
    errors = []
    for single_crlf, utf16 in product(crlf_choices, utf16_choices):
        indices = None
        if utf16 or single_crlf:
            unit_offsets = compute_unit_offsets(text, utf16=utf16, single_crlf=single_crlf)
            indices = {offset: index for index, offset in reversed([*enumerate(unit_offsets)])}
        try:
            readings.append((single_crlf, [_locate_label(text, item, indices) for item in labels]))
        except ValueError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    # A shifted span tends to begin or end in whitespace.
    readings = [
        reading
        for reading in readings
        if all(strip_span(text, *span) == span for span, _ in reading[1])
    ] or readings
    (first_crlf, locations), *others = readings
    for single_crlf, alternatives in others:
        for (span, _), (alternative, _) in zip(locations, alternatives, strict=True):
            if browser_offsets and single_crlf != first_crlf and span != alternative:
                raise ValueError(
                    f"a span is {text[slice(*span)]!r} if CRLF counts as two characters, and "
                    f"{text[slice(*alternative)]!r} if as one: label the text with LF line endings"
                )
    return [
        Location(strip_span(text, *span), link and strip_span(text, *link))
        for span, link in locations
    ]


def compute_unit_offsets(text: str, *, utf16: bool, single_crlf: bool = False) -> list[int]:
    """Return the offset of each character of `text`, and of its end, in another unit.

    With `utf16` most emoji count as two. With `single_crlf` a CRLF counts as one.
    """
    widths = (
        0 if single_crlf and text.startswith("\r\n", index) else 1 + (utf16 and char > "\uffff")
        for index, char in enumerate(text)
    )
    return [0, *accumulate(widths)]


def find_nearest_words(text: str, words: str, kind: str, span: Offsets) -> Offsets:
    """Return the occurrence of `words` in `text` nearest to `span`. `kind` names it in errors."""
    gaps = [(compute_gap(other, span), other) for other in _find_occurrences(text, words, kind)]
    return min(gaps, key=lambda item: (item[0] < 0, item))[1]


def validate_offsets(text: str, start: int, end: int) -> Offsets:
    """Return (`start`, `end`) if they are a non-empty span of `text`."""
    if not 0 <= start < end <= len(text):
        raise ValueError(f"bad offsets {start} to {end}: the text has {len(text)} characters")
    return start, end


def _locate_label(text: str, label: Label, indices: dict[int, int] | None) -> Location:
    link = None
    if label.link and not isinstance(label.link, str):
        link = _convert_offsets(text, *map(_parse_integer, label.link), indices=indices)
    if label.start is None and label.end is None and label.words:
        return Location(_locate_words(text, label.words, label), link)
    start = _parse_integer(label.start)
    end = (
        start + len(label.words) if label.words and label.end is None else _parse_integer(label.end)
    )
    span = _convert_offsets(text, start, end, indices=indices)
    prefix, actual = f"bad offsets {start} to {end}", text[slice(*span)]
    if not actual.strip():
        raise ValueError(f"{prefix}: they hold only whitespace")
    if label.words and _split_words(actual) != _split_words(label.words):
        raise ValueError(f"{prefix}: they hold {actual!r}, not {label.words!r}")
    if not label.words and _splits_word(text, *span):
        raise ValueError(f"{prefix}: {actual!r} is part of a word")
    return Location(span, link)


def _locate_words(text: str, words: str, label: Label) -> Offsets:
    if label.ordinal is None:
        first, *others = _find_occurrences(text, words, label.kind)
        if others:
            raise ValueError(
                f"the {label.kind} {words!r} occurs {len(others) + 1} times: give its start and end"
            )
        return first
    # SetFit counts case-sensitive substrings, including those inside longer words.
    ordinal = _parse_integer(label.ordinal)
    matches = re.finditer(f"(?={re.escape(words)})", text)
    if ordinal < 0 or not (match := next(islice(matches, ordinal, None), None)):
        raise ValueError(f"the {label.kind} {words!r} has no occurrence with ordinal {ordinal}")
    span = match.start(), match.start() + len(words)
    if _splits_word(text, *span):
        raise ValueError(f"the occurrence of {words!r} with ordinal {ordinal} is part of a word")
    return span


def _convert_offsets(text: str, start: int, end: int, *, indices: dict[int, int] | None) -> Offsets:
    if indices is None:
        return validate_offsets(text, start, end)
    if not (start < end and start in indices and end in indices):
        raise ValueError(f"bad offsets {start} to {end}: they do not fit the text")
    return indices[start], indices[end]


def _find_occurrences(text: str, words: str, kind: str) -> list[Offsets]:
    """Match whole words with any spacing. Case is ignored if no occurrence agrees in it."""
    # An accent may be precomposed in the text and a separate character in `words`, or the reverse.
    forms = dict.fromkeys([words, normalize("NFC", words), normalize("NFD", words)])
    pattern = "|".join(
        r"\s+".join(map(re.escape, _normalize_apostrophes(form).split())) for form in forms
    )
    for flags in (re.NOFLAG, re.IGNORECASE):
        matches = re.finditer(pattern, _normalize_apostrophes(text), flags)
        if spans := [match.span() for match in matches if not _splits_word(text, *match.span())]:
            return spans
    raise ValueError(f"the {kind} {words!r} is not in the text as whole words")


def _splits_word(text: str, start: int, end: int) -> bool:
    # Only letters that have case: Chinese and Thai put no spaces between their words.
    return any(
        0 < index < len(text)
        and all(c.islower() or c.isupper() for c in text[index - 1 : index + 1])
        for index in (start, end)
    )


def _parse_integer(value: Any) -> int:
    if not re.fullmatch(r"\s*-?\d{1,15}(\.0*)?\s*", str(value)):
        raise ValueError(f"bad offset {value!r}: expected an integer")
    return int(str(value).partition(".")[0])


def _normalize_apostrophes(text: str) -> str:
    return text.replace("’", "'")


def _split_words(text: str) -> list[str]:
    # Label Studio escapes the line breaks in the words that it quotes.
    return _normalize_apostrophes(normalize("NFC", text)).replace("\\n", " ").lower().split()
