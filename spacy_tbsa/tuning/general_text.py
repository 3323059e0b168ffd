"""Sentences from many domains, to prevent and to measure forgetting.

`general/replay/` and `general/dev/` hold a file per language, drawn from the project's corpus. The
bundled models are not trained on `dev`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language

from ..corpus.markup import parse_markup
from ..corpus.records import Record, Target
from ..pipelines import find_component
from .evaluation import predict_records
from .splitting import remove_overlap

GENERAL_DIRECTORY = Path(__file__).parent / "general"


def read_general_dev(nlp: Language, train: Sequence[Record]) -> list[Record]:
    """Return the labelled general sentences in the languages of `nlp`, except those in `train`."""
    records = map(parse_markup, _read_lines(nlp, "dev"))
    return remove_overlap([Record(record.text, record.targets) for record in records], train)


def create_replay_records(nlp: Language, records: Sequence[Record]) -> list[Record]:
    """Return general sentences labelled by `nlp`, so that training on them preserves its behaviour.

    A sentence is omitted if a target of it ends in a word of `records`, whose labels may follow
    another convention for that word.
    """
    user_words = {word for record in records for word in _split_words(record.text)}
    return [
        Record(record.text, tuple(Target(t.start, t.end, t.polarity) for t in record.targets))
        for record in predict_records(nlp, _read_lines(nlp, "replay"))
        if user_words.isdisjoint(
            word for t in record.targets for word in _split_words(record.text[t.start : t.end])[-1:]
        )
    ]


def _read_lines(nlp: Language, split: str) -> list[str]:
    paths = [GENERAL_DIRECTORY / split / f"{code}.txt" for code in find_component(nlp).languages]
    return [
        line for path in paths if path.exists() for line in path.read_text("utf-8").splitlines()
    ]


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
