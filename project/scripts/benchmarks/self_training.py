"""Self-training: the seeds of one recipe label in-domain text, and a new model learns the vote."""

import json
import random
from collections import Counter
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_tbsa.corpus.docs import create_doc, write_docs
from spacy_tbsa.corpus.records import Record, Target
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.files import write_file_atomically
from spacy_tbsa.model.sentences import split_sentences
from spacy_tbsa.pipelines import predict_findings

from ..data.assets import Assets, read_lines
from ..data.datasets import load_split
from ..data.unlabelled import HeldOut
from .recipes import Run

ENSEMBLE_RECIPE = "transformer_long"
ENSEMBLE_DIRECTORY = Path("training/ensemble")
# Files with one review or sentence per line.
UNLABELLED_PATTERNS = {"laptop14": "/raw_data/electronics/*", "rest14": "/data/yelp/*"}
SENTENCE_COUNT = 8000
GOLD_REPEATS = 2


def write_unlabelled_sentences(assets: Assets, dataset: str) -> None:
    """Sample sentences from the domain of `dataset`, tokenised as it is, unless that is done."""
    if (path := ENSEMBLE_DIRECTORY / dataset / "sentences.txt").exists():
        return
    lines = [
        line for file in assets.fetch(UNLABELLED_PATTERNS[dataset]) for line in read_lines(file)
    ]
    sentences = sorted({s for line in lines for s in split_sentences(line) if 20 < len(s) < 200})
    sample = random.Random(0).sample(sentences, min(SENTENCE_COUNT, len(sentences)))
    held_out = HeldOut(assets, [dataset], ["dev", "test"])
    docs = spacy.blank("en").pipe(sentence for sentence in sample if sentence not in held_out)
    texts = [" ".join(token.text for token in doc if not token.is_space) for doc in docs]
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text("\n".join(texts), "utf8")


def write_member_labels(nlp: Language, run: Run) -> None:
    """Store the targets that `nlp`, the result of `run`, finds in the unlabelled sentences."""
    directory = ENSEMBLE_DIRECTORY / run.dataset
    findings = predict_findings(nlp, read_lines(directory / "sentences.txt"))
    labels = [[target[:3] for target in text_findings.targets] for text_findings in findings]
    with write_file_atomically(directory / f"{run.seed}.json") as temporary_path:
        temporary_path.write_text(json.dumps(labels))


def write_training_data(assets: Assets, dataset: str, output_path: Path) -> None:
    """Write the gold training set of `dataset` and the ensemble's majority vote to a DocBin."""
    directory = ENSEMBLE_DIRECTORY / dataset
    members = [json.loads(path.read_bytes()) for path in directory.glob("*.json")]
    if len(members) < 2:
        raise TbsaError(
            f"Self-training needs the search runs {ENSEMBLE_RECIPE}/{dataset}/* of at least two "
            f"seeds, and {directory} has the labels of {len(members)}."
        )
    records = load_split(assets, dataset, "train") * GOLD_REPEATS
    for text, *labels in zip(read_lines(directory / "sentences.txt"), *members, strict=True):
        votes = Counter(Target(*target) for targets in labels for target in targets)
        majority = sorted(target for target in votes if 2 * votes[target] > len(members))
        # A tie leaves the sentence's labels unknown.
        if all(2 * count != len(members) for count in votes.values()):
            records.append(Record(text, tuple(majority), words=tuple(text.split(" "))))
    nlp = spacy.blank("en")
    write_docs(output_path, (create_doc(nlp, record) for record in records))
