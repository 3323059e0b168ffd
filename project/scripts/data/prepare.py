"""The inputs of a training run: DocBin files and word vectors."""

import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy

from spacy_tbsa.corpus.docs import create_doc, write_docs
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.errors import TbsaError
from spacy_tbsa.files import write_file_atomically

from .assets import Assets
from .datasets import SPLITS, TAGGED, TWITTER, load_split
from .unlabelled import HeldOut, read_all_text

WORD2VEC_SCRIPT = Path(__file__).with_name("word2vec_script.py")
WORD2VEC_WIDTH = 200


def convert_dataset(
    assets: Assets,
    dataset: str,
    output_directory: Path,
    language: str = "en",
    splits: Iterable[str] = SPLITS,
) -> None:
    """Write the `splits` of `dataset` to DocBin files in `output_directory`."""
    nlp = spacy.blank(language)
    for split in splits:
        records = load_split(assets, dataset, split)
        if dataset == "own" and split == "train":
            records = [*HeldOut(assets, [dataset], ["dev", "test"]).remove_from(records)]
        write_docs(output_directory / f"{split}.spacy", (create_doc(nlp, r) for r in records))


def train_word2vec(
    assets: Assets, dataset: str, text: str, output_path: Path, language: str = "en"
) -> None:
    """Train word vectors, without dev and test sentences, and write them to `output_path`.

    Args:
        assets: The source of the data.
        dataset: The labelled set that the vectors are for.
        text: "train" for the training texts of `dataset`, or "public" for all unlabelled text.
        output_path: A file in word2vec's binary format.
        language: The language of the tokenizer.
    """
    if find_spec("uv") is None:
        raise TbsaError('Training word2vec needs the `train` extra: pip install ".[train]".')
    if text == "train":
        held_out_sets, min_count = {dataset}, 2
        records = load_split(assets, dataset, "train")
    elif text == "public":
        held_out_sets, min_count = {dataset, *TAGGED, *TWITTER}, 15
        records = [*map(Record, read_all_text(assets))]
    else:
        raise TbsaError(f'`text` is {text!r}, not "train" or "public".')
    held_out = HeldOut(assets, held_out_sets, ["dev", "test"])
    docs = spacy.blank(language).pipe(record.text for record in held_out.remove_from(records))
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as directory, write_file_atomically(output_path) as temporary_path:
        text_path = Path(directory, "tokens.txt")
        with text_path.open("w", encoding="utf8") as file:
            for doc in docs:
                print(*(token.lower_ for token in doc if not token.is_space), file=file)
        arguments = [WORD2VEC_SCRIPT, text_path, temporary_path, WORD2VEC_WIDTH, min_count]
        command = [sys.executable, "-m", "uv", "run", "--script", *map(str, arguments)]
        if status := subprocess.run(command).returncode:
            raise TbsaError(
                f"word2vec training exited with status {status}. gensim needs Python 3.11, 3.12 "
                "or 3.13 on PATH, or internet access for uv to download one."
            )
