"""Other tools for the same job, each as a function from texts to labelled offsets."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
import torch
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.tokens import Doc

from spacy_tbsa.corpus.docs import create_doc, write_docs
from spacy_tbsa.corpus.labels import merge_targets
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.scoring import LabelledSpan

from ..training import fit_pipeline

type Tagger = Callable[[list[str]], list[list[LabelledSpan]]]
SETFIT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_CANDIDATE_PIPELINE = "en_core_web_sm"
SPANCAT_STEPS = 3000


def get_labelled_spans(doc: Doc) -> list[LabelledSpan]:
    """Return the targets of `doc`, or its entities if it comes from a tagger."""
    spans = doc.spans.get("targets", doc.ents)
    return [(span.start_char, span.end_char, span.label_) for span in spans]


def create_pipeline_tagger(nlp: Language) -> Tagger:
    """Return a tagger that calls `nlp.pipe`."""
    return lambda texts: [get_labelled_spans(doc) for doc in nlp.pipe(texts)]


def create_baseline_tagger(model: str, gpu_id: int = -1) -> Tagger:
    """Return a `transformers` token classifier on `model`, in float16 if `gpu_id` is a GPU.

    It is untrained and returns no spans: its speed does not depend on its weights.
    """
    from transformers import pipeline

    dtype, batch_size = (torch.float16, 256) if gpu_id >= 0 else (torch.float32, 32)
    classifier = pipeline("token-classification", model, device=gpu_id, dtype=dtype)

    def tag_texts(texts: list[str]) -> list[list[LabelledSpan]]:
        classifier(sorted(texts, key=len), batch_size=batch_size)
        return [[] for _ in texts]

    return tag_texts


def train_spancat(
    train_records: Sequence[Record], dev_records: Sequence[Record], output_directory: Path
) -> Language:
    """Return spaCy's default CNN `spancat`, trained unless `output_directory` already has it."""
    if not (output_directory / "model-best").exists():
        config, nlp = init_config(pipeline=["spancat"], silent=True), spacy.blank("en")
        for split, records in {"train": train_records, "dev": dev_records}.items():
            path = output_directory / f"{split}.spacy"
            write_docs(path, (create_doc(nlp, record) for record in records))
            config["paths"][split] = str(path)
        config["components"]["spancat"]["spans_key"] = "targets"
        config["training"].update(max_steps=SPANCAT_STEPS, eval_frequency=500)
        config["training"]["score_weights"] = {"spans_sc_f": None, "spans_targets_f": 1.0}
        fit_pipeline(config, output_directory)
    return spacy.load(output_directory / "model-best")


def train_setfit(records: Sequence[Record], seed: int = 0, max_steps: int = -1) -> Tagger:
    """Train SetFit's ABSA on `records`, with the defaults of its `TrainingArguments`.

    They train on every pair of spans, which takes hours on a CPU unless `max_steps` is set.
    """
    from datasets import Dataset
    from setfit import AbsaModel, AbsaTrainer, TrainingArguments

    rows = []
    for record in records:
        for target in merge_targets(record):
            span = record.text[target.start : target.end]
            ordinal = record.text.count(span, 0, target.start)
            rows.append(
                {"text": record.text, "span": span, "label": target.polarity, "ordinal": ordinal}
            )
    model = AbsaModel.from_pretrained(
        SETFIT_ENCODER, SETFIT_ENCODER, spacy_model=SETFIT_CANDIDATE_PIPELINE
    )
    with TemporaryDirectory() as output_directory:
        arguments = TrainingArguments(
            output_directory, max_steps=max_steps, seed=seed, report_to="none", save_strategy="no"
        )
        AbsaTrainer(model, args=arguments, train_dataset=Dataset.from_list(rows)).train()

    def tag_texts(texts: list[str]) -> list[list[LabelledSpan]]:
        predictions = zip(texts, model.predict(texts), strict=True)
        return [_locate_spans(text, aspects) for text, aspects in predictions]

    return tag_texts


def _locate_spans(text: str, aspects: list[dict[str, str]]) -> list[LabelledSpan]:
    """SetFit returns strings in text order, without offsets."""
    spans, end = [], 0
    for aspect in aspects:
        if (start := text.find(aspect["span"], end)) >= 0:
            end = start + len(aspect["span"])
            spans.append((start, end, str(aspect["polarity"])))
    return spans
