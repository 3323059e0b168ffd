"""The inline format of the project's own corpus: `The [zip|-|jammed] jammed. {Never again|-}.`

corpus/README.md defines it.
"""

import re

from .records import Offsets, Opinion, Record, Target

TARGET_MARK = re.compile(r"\[([^\[\]|]+)\|([-+0m])((?:\|[^\[\]|]+)*)\]")
BRACE_MARK = re.compile(r"\{([^{}]+)\|([-+0r])\}")
POLARITY_OF_SIGN = {"+": "positive", "-": "negative", "0": "neutral"}
_SIGNED_OPINION = re.compile(r"(?:([-+0]):)?(.+)", re.DOTALL)


def parse_markup(line: str, *, complete: bool = False) -> Record:
    """Parse one marked-up line.

    Args:
        line: The text with its marks.
        complete: Whether every opinion and request is marked. If not, `opinions` and `requests`
            are None, unless the line has a mark in braces.

    Raises:
        ValueError: A mark is malformed, or quotes words that are not in the text.
    """
    target_marks, brace_marks = [*TARGET_MARK.finditer(line)], [*BRACE_MARK.finditer(line)]
    syntax = [
        part
        for mark in (*target_marks, *brace_marks)
        for part in ((mark.start(), mark.start(1)), (mark.end(1), mark.end()))
    ]

    def get_text_offsets(mark: re.Match[str]) -> Offsets:
        start, end = (i - sum(b - a for a, b in syntax if b <= i) for i in mark.span(1))
        return start, end

    text = BRACE_MARK.sub(r"\1", TARGET_MARK.sub(r"\1", line))
    if re.search(r"\[[^\[\]]*\||\|[^\[|]*\]|\|[^{|]*\}", text):
        raise ValueError("a mark is not of the form [words|label|opinion] or {words|label}")
    targets, mentions, requests = [], [], []
    opinions: dict[Offsets, Opinion] = {}
    for mark in target_marks:
        span, sign = get_text_offsets(mark), mark[2]
        if sign == "m":
            mentions.append(span)
            continue
        quoted = [_parse_opinion(quote, sign, text, span) for quote in mark[3].split("|")[1:]]
        for opinion in quoted:
            opinions.setdefault((opinion.start, opinion.end), opinion)
        deciding = (quoted[0].start, quoted[0].end) if quoted else None
        targets.append(Target(*span, POLARITY_OF_SIGN[sign], deciding))
    for mark in brace_marks:
        span = get_text_offsets(mark)
        if mark[2] == "r":
            requests.append(span)
        else:
            opinions.setdefault(span, Opinion(*span, POLARITY_OF_SIGN[mark[2]]))
    if not (complete or brace_marks):
        return Record(text, tuple(targets), tuple(mentions))
    return Record(
        text,
        tuple(targets),
        tuple(mentions),
        opinions=tuple(sorted(opinions.values())),
        requests=tuple(requests),
    )


def find_nearest_occurrence(words: str, text: str, span: Offsets) -> Offsets:
    """Return the occurrence of `words` in `text` that is nearest to `span` and outside it.

    Whole words take precedence over parts of longer ones.

    Raises:
        ValueError: There is no such occurrence.
    """
    start, end = span
    for pattern in (rf"(?<![A-Za-z]){re.escape(words)}(?![A-Za-z])", re.escape(words)):
        occurrences = [m.span() for m in re.finditer(pattern, text)]
        if outside := [(a, b) for a, b in occurrences if b <= start or a >= end]:
            return min(outside, key=lambda other: max(other[0] - end, start - other[1]))
    raise ValueError(f"the opinion {words!r} is not in the text, outside its target")


def _parse_opinion(quote: str, default_sign: str, text: str, target: Offsets) -> Opinion:
    match = _SIGNED_OPINION.fullmatch(quote)
    assert match is not None
    offsets = find_nearest_occurrence(match[2], text, target)
    return Opinion(*offsets, POLARITY_OF_SIGN[match[1] or default_sign], target)
