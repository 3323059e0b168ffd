"""A teacher's part: choosing its blend of guidelines, and labelling the students' text."""

import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.language import Language

from spacy_tbsa.corpus.records import Record
from spacy_tbsa.model.gold import MENTION, NO_LINK, SPAN, SpanTables, create_span_table
from spacy_tbsa.pipelines import find_component

from ..benchmarks.scorecard import compute_selection_scores, score_sets
from .shards import LabelledText, read_shard, write_shard

# Less likely spans are written as none at all.
MIN_PROBABILITY = 0.01
BLENDS = (
    {"own": 1.0},
    {"own": 0.75, "dmaste": 0.25},
    {"own": 0.5, "dmaste": 0.5},
    {"own": 0.65, "dmaste": 0.2, "mams": 0.15},
)
_WORD = re.compile(r"\b[^\W\d]{3,15}\b")


def select_blend(nlp: Language, dev_sets: Mapping[str, Sequence[Record]]) -> dict[str, dict]:
    """Give the teacher `nlp` the blend that is best on `dev_sets`. Return each blend's figures."""
    sources = find_component(nlp).model.settings.sources

    def apply_blend(blend: Mapping[str, float]) -> None:
        sources.update({name: blend.get(name, 0.0) for name in sources})

    accuracies = []
    for blend in BLENDS:
        apply_blend(blend)
        accuracies.append(score_sets(nlp, dev_sets))
    scores = [compute_selection_scores(accuracy) for accuracy in accuracies]
    best = int(np.argmax([2 * score["targets"] + score["opinions"] for score in scores]))
    apply_blend(BLENDS[best])
    return {
        " ".join(f"{name} {share}" for name, share in blend.items()): {
            **accuracy,
            "best": i == best,
        }
        for i, (blend, accuracy) in enumerate(zip(BLENDS, accuracies, strict=True))
    }


def label_shards(nlp: Language, paths: Sequence[Path], output_directory: Path) -> None:
    """Write the soft labels of `nlp` on the shards at `paths`. Those already written are kept."""
    for path in paths:
        if not (output_path := output_directory / path.name).exists():
            items = read_shard(path)
            texts = [item.text for item in items]
            labels = find_component(nlp).predict_soft_labels(texts, MIN_PROBABILITY)
            write_shard(
                output_path, [_add_mentions(*pair) for pair in zip(items, labels, strict=True)]
            )
            print(f"Wrote {output_path}", flush=True)


def _add_mentions(item: LabelledText, tables: SpanTables) -> LabelledText:
    """Mark words that the teacher sees no opinion about, as a user might give them."""
    spans = [*tables["targets"][:, SPAN].tolist(), *tables["opinions"][:, SPAN].tolist()]

    def is_free(start: float, end: float) -> bool:
        return not any(start < other_end and other_start < end for other_start, other_end in spans)

    rows = [row for row in item.tables["targets"].tolist() if is_free(*row[SPAN])]
    words = [word for word in _WORD.finditer(item.text) if word[0].lower() not in STOP_WORDS]
    if words:
        weights = [4 if word[0].istitle() and word.start() else 1 for word in words]
        [word] = random.Random(len(item.text)).choices(words, weights)
        if is_free(*word.span()):
            rows.append((*word.span(), NO_LINK, NO_LINK, *MENTION))
    targets = np.concatenate([tables["targets"], create_span_table(rows)])
    return LabelledText(item.text, {**tables, "targets": targets})
