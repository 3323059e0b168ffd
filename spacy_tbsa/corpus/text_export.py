"""Records as lines of inline markup or of triplets."""

from collections.abc import Sequence
from contextlib import suppress

from ..errors import TbsaError
from .labels import merge_targets
from .markup import POLARITY_OF_SIGN, parse_markup
from .records import Offsets, Record, Target
from .tool_export import find_tokens

_SIGN_BY_POLARITY = {polarity: sign for sign, polarity in POLARITY_OF_SIGN.items()}


def format_markup(records: Sequence[Record]) -> str:
    """Return `records` as inline markup. Raise `TbsaError` if one would not read back the same."""
    lines = []
    for record in records:
        line = _insert_marks(record)
        if not _is_equivalent(line, record):
            raise TbsaError(
                f"Inline markup cannot represent the text {record.text[:60]!r}: it has line "
                "breaks, markup characters or overlapping labels. Write .jsonl instead."
            )
        lines.append(line + "\n")
    return "".join(lines)


def format_triplets(records: Sequence[Record]) -> str:
    """Return `records` as `tokens####[(target indices, opinion indices, 'POS'), ...]` lines."""
    return "".join(_format_triplet_line(record) + "\n" for record in records)


def _format_triplet_line(record: Record) -> str:
    if "####" in record.text:
        raise TbsaError(f"Triplets cannot represent a text with ####: {record.text[:60]!r}.")
    tokens = find_tokens(record, r"\S+")

    def find_indices(span: Offsets | None) -> list[int]:
        start, end = span or (0, 0)
        return [index for index, token in enumerate(tokens) if start <= token[0] < end] or [-1]

    triplets: list[tuple[Offsets | None, Offsets | None, str]] = []
    for target in record.targets:
        pairs: list[tuple[Offsets | None, str]] = [*_list_opinions(record, target)]
        if all(polarity != target.polarity for _, polarity in pairs):
            pairs.append((None, target.polarity))
        triplets += [((target.start, target.end), *pair) for pair in pairs]
    triplets += [
        (None, (o.start, o.end), o.polarity) for o in record.opinions or () if not o.target
    ]
    indices = [(find_indices(t), find_indices(o), p[:3].upper()) for t, o, p in triplets]
    return f"{' '.join(record.text[start:end] for start, end in tokens)}####{indices}"


def _insert_marks(record: Record) -> str:
    text = record.text
    # (start, end, opening, closing). Inner marks are inserted first, and brackets go inside braces.
    marks = [(start, end, "{", "|r}") for start, end in record.requests or ()]
    marks += [
        (opinion.start, opinion.end, "{", f"|{_SIGN_BY_POLARITY[opinion.polarity]}}}")
        for opinion in record.opinions or ()
        if opinion.target is None
    ]
    marks += [(start, end, "[", "|m]") for start, end in record.mentions]
    for target in record.targets:
        parts = [_SIGN_BY_POLARITY[target.polarity]] + [
            ("" if polarity == target.polarity else f"{_SIGN_BY_POLARITY[polarity]}:") + text[a:b]
            for (a, b), polarity in _list_opinions(record, target)
        ]
        marks.append((target.start, target.end, "[", f"|{'|'.join(parts)}]"))
    characters = list(text)
    for start, end, opening, closing in sorted(marks, key=lambda m: (m[1] - m[0], m[2] == "{")):
        characters[start] = opening + characters[start]
        characters[end - 1] += closing
    return "".join(characters)


def _list_opinions(record: Record, target: Target) -> list[tuple[Offsets, str]]:
    """The (offsets, polarity) of each opinion of `target`, the deciding one first."""
    polarities = {target.opinion: target.polarity} if target.opinion else {}
    for opinion in record.opinions or ():
        if opinion.target == (target.start, target.end):
            polarities[opinion.start, opinion.end] = opinion.polarity
    return list(polarities.items())


def _is_equivalent(line: str, record: Record) -> bool:
    def summarize_labels(record: Record) -> tuple[object, ...]:
        targets = [(t.start, t.end, t.polarity) for t in merge_targets(record)]
        implicit_opinions = [opinion for opinion in record.opinions or () if not opinion.target]
        return record.text, targets, implicit_opinions, record.requests or ()

    with suppress(ValueError):
        is_one_line = "\n" not in line and "\r" not in line
        return is_one_line and summarize_labels(parse_markup(line)) == summarize_labels(record)
    return False
