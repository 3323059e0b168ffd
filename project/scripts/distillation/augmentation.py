"""New texts from the parts of labelled ones, and the noise of real typing.

Recombined sentences show a student that polarity follows the words around each target, not the
target itself and not the rest of the sentence. A teacher labels them.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from spacy_tbsa.corpus.editing import join_records, remap_record, slice_record
from spacy_tbsa.corpus.records import Offsets, Record

CONNECTIVES = (" but ", ", but ", ", but ", " and ", ", and ", ", ", ", though ", "; ", " ", ". ")
MAX_CLAUSE_CHARACTERS = 70
SWAP_PROBABILITY = 0.45
_COPULAS = frozenset({"is", "was", "are", "were", "very", "so", "really", "pretty", "a", "an"})
_PUNCTUATION = re.compile(r"[.,!;:。，、！](?!\d)")
_LONG_WORD = re.compile(r"\b[a-z]{5,}\b")


class Recombiner:
    """An endless stream of texts made from the English `records`. Only mentions keep a label."""

    def __init__(self, records: Sequence[Record], generator: random.Random) -> None:
        self.random = generator
        self.records = [r for r in records if r.targets or r.mentions or r.opinions]
        self.clauses: dict[str, list[Record]] = defaultdict(list)
        # Phrases by the word before them, which keeps most swaps grammatical.
        self.phrases: dict[tuple[str, str], list[str]] = defaultdict(list)
        for record in self.records:
            labelled = record.targets or record.opinions or ()
            polarities = {span.polarity for span in labelled} or {"none"}
            if len(record.text) <= MAX_CLAUSE_CHARACTERS and len(polarities) == 1:
                self.clauses[polarities.pop()].append(record)
            for span, key in _find_slots(record).items():
                self.phrases[key].append(record.text[slice(*span)])

    def __iter__(self) -> Iterator[Record]:
        while True:
            is_single = self.random.random() < 0.55
            record = self.random.choice(self.records) if is_single else self._join_contrast()
            yield self._swap_phrases(record)

    def _join_contrast(self) -> Record:
        kinds = [k for k in ["positive", "negative"] * 3 + ["neutral", "none"] if self.clauses[k]]
        first_kind = self.random.choice(kinds)
        second_kind = self.random.choice([kind for kind in kinds if kind != first_kind] or kinds)
        first, second = (self.random.choice(self.clauses[k]) for k in (first_kind, second_kind))
        first = slice_record(first, 0, len(first.text.rstrip(".!? ")))
        connective = self.random.choice(CONNECTIVES)
        if connective != ". " and second.text[1:2].islower():
            second = replace(second, text=second.text[0].lower() + second.text[1:])
        return join_records([first, second], connective)

    def _swap_phrases(self, record: Record) -> Record:
        replacements = {
            span: self.random.choice(self.phrases[key])
            for span, key in _find_slots(record).items()
            if self.phrases.get(key) and self.random.random() < SWAP_PROBABILITY
        }
        swapped = replace_spans(record, replacements)
        return Record(swapped.text, mentions=swapped.mentions)


def translate_spans(
    record: Record, lexicon: Mapping[str, str], generator: random.Random, probability: float
) -> Record:
    """Swap each target and opinion of `record` that is in `lexicon`, with that `probability`."""
    spans = {(target.start, target.end) for target in record.targets}
    spans |= {(opinion.start, opinion.end) for opinion in record.opinions or ()}
    spans |= {target.opinion for target in record.targets if target.opinion}
    replacements = {
        span: translation
        for span in sorted(spans)
        if (translation := lexicon.get(record.text[slice(*span)].lower()))
        and generator.random() < probability
    }
    return replace_spans(record, replacements)


def swap_targets(
    record: Record, choose_target: Callable[[], str], generator: random.Random
) -> Record:
    """Replace some targets of `record` with what `choose_target` returns, in any language."""
    spans = [(t.start, t.end) for t in record.targets if generator.random() < SWAP_PROBABILITY]
    return replace_spans(record, {span: choose_target() for span in spans})


def replace_spans(record: Record, replacements: Mapping[Offsets, str]) -> Record:
    """Return `record` with new words at the offsets in `replacements`, and its labels moved."""
    text, position, shifts = "", 0, []
    for (start, end), words in sorted(replacements.items()):
        if start >= position:
            text += record.text[position:start] + words
            position = end
            shifts.append((end, len(text) - end))

    def map_offset(offset: int) -> int:
        return offset + next((shift for end, shift in reversed(shifts) if end <= offset), 0)

    text += record.text[position:]
    return remap_record(record, text, lambda span: (map_offset(span[0]), map_offset(span[1])))


def add_typing_noise(text: str, generator: random.Random) -> str:
    """Return `text`, at times without punctuation, in one case or with a typo. Offsets hold.

    Markup, URLs and glued punctuation need no noise, since the model's view removes them.
    """
    draw, noisy = generator.random(), text
    if draw < 0.1:
        noisy = _PUNCTUATION.sub(" ", text).lower()
    elif draw < 0.17:
        noisy = text.lower()
    elif draw < 0.19:
        noisy = text.upper()
    elif draw < 0.26 and (words := [*_LONG_WORD.finditer(text)]):
        word = generator.choice(words)
        index = generator.randrange(word.start() + 1, word.end() - 1)
        noisy = text[:index] + text[index + 1] + text[index] + text[index + 2 :]
    return noisy if len(noisy) == len(text) else text


def _find_slots(record: Record) -> dict[Offsets, tuple[str, str]]:
    """The spans that may be swapped, each with its kind and the word before it."""

    def get_previous_word(span: Offsets) -> str:
        return "".join(record.text[: span[0]].lower().split()[-1:])

    things = [*((target.start, target.end) for target in record.targets), *record.mentions]
    opinions = sorted({target.opinion for target in record.targets if target.opinion})
    # Elsewhere an opinion may be any part of speech, and a swap would give nonsense.
    return {
        **{
            s: ("opinion", get_previous_word(s))
            for s in opinions
            if get_previous_word(s) in _COPULAS
        },
        **{span: ("thing", get_previous_word(span)) for span in things},
    }
