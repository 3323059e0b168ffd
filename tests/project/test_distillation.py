"""The `bundle` workflow's commands on tiny data, and the parts that they are made of."""

import hashlib
import json
import random
from pathlib import Path

import pytest
import spacy
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from scripts.__main__ import app
from scripts.data.assets import Assets
from scripts.data.real_reviews import compute_text_hash
from scripts.data.roast import read_roast
from scripts.distillation import fitting
from scripts.distillation.augmentation import add_typing_noise, replace_spans
from scripts.distillation.shards import read_shard
from scripts.results import read_results

from spacy_tbsa.corpus.markup import parse_markup

SHARDS = "../corpus/built/distillation"
REAL_REVIEWS = {"train": "The bread is lovely.", "dev": "Slow app.", "test": "The soup is slow."}
REVIEWS = [
    f"{stars} #### The app was slow on visit {n} . Never again ."
    for stars in (1, 3, 5)
    for n in range(stars, stars + 2)
]
ROAST_LINE = (
    "The room isn ' t clean . Great room ! Awful .####[['room', 'rooms cleanliness', 'negative', "
    "\"isn ' t clean\"], ['room', 'rooms general', 'positive', 'Great'], "
    "['NULL', 'hotel general', 'negative', 'Awful']]"
)


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf8")


def run_script(*arguments):
    app([*map(str, arguments)], standalone_mode=False)


@pytest.fixture
def assets(project):
    """The tiny project, with the data that only distillation reads."""
    public_files = {
        "a/amazon/home.txt": REVIEWS,
        "a/raw_data/kitchen/review_negative": REAL_REVIEWS.values(),
        "a/hotels/quads/train.txt": [ROAST_LINE],
    }
    for name, lines in public_files.items():
        write_lines(path := project.parent / "mirror" / name, lines)
        with (project / "data.sha256").open("a") as checksums:
            print(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}", file=checksums)
    corpus = project.parent / "corpus"
    for split, text in REAL_REVIEWS.items():
        labels = {"targets": [[5, 8, "negative", 0, 4]] * (split == "dev"), "opinions": []}
        item = {"hash": compute_text_hash(text), **labels, "requests": []}
        write_lines(corpus / f"real/{split}.jsonl", [json.dumps(item)])
    write_lines(corpus / "complete/a.txt", ["{Too slow|-}. Please {add a ferry|r}."])
    write_lines(corpus / "behaviour/complete/false_alarms.txt", ["We took the ferry at nine."])
    write_lines(corpus / "multilingual/es/reviews.txt", ["La [sopa|+|rica] estaba rica."])
    write_lines(corpus / "multilingual/es/lexicon.tsv", ["soup\tsopa", "lovely\trica"])
    return Assets("mirror")


def distil(config, encoder, *overrides):
    sizes = ["--training.max_steps", 4, "--data.batch_characters", 200]
    paths = [f"configs/{config}.cfg", f"training/{config}", "--paths.encoder", encoder]
    run_script("distil", *paths, *sizes, *overrides)


def test_a_teacher_labels_text_for_a_student_that_is_bundled(assets, run_command, tiny_bert):
    run_command("distillation-data")
    texts = " ".join(i.text for path in Path(SHARDS).rglob("*.npz") for i in read_shard(path))
    assert REAL_REVIEWS["train"] in texts and "sopa was rica" in texts
    assert not any(text in texts for text in ("Slow app", "Day 99", "visit 1", "visit 5"))

    run_script("masked-language", tiny_bert, SHARDS, "training/adapted", "--batch-size", 64)
    distil("teacher", "training/adapted")
    run_script("label", "mirror", "training/teacher", SHARDS, "english-*")
    assert sum(blend["best"] for blend in read_results("distillation")["teacher"].values()) == 1
    soft_labels = read_shard(Path(SHARDS, "soft/english-000.npz"))
    assert all(len(item.tables) == 3 for item in soft_labels)

    distil("fast", tiny_bert, "--components.span_tbsa.model.tok2vec.embedding_width", 16)
    run_script("bundle", "mirror", "training/fast")
    component = spacy.blank("en").add_pipe("span_tbsa").from_disk("training/fast/bundle")
    assert set(component.description.calibration) == {"targets", "opinions", "requests"}


def test_a_stopped_run_resumes_with_the_same_weights(assets, run_command, tiny_bert, monkeypatch):
    run_command("distillation-data")
    weights_path = Path("training/default/model-last/span_tbsa/weights.safetensors")
    distil("default", tiny_bert)
    expected, losses = weights_path.read_bytes(), []

    def stop_at_third_step(*arguments):
        losses.append(compute_loss(*arguments))
        if len(losses) == 3:
            raise RuntimeError("stopped")
        return losses[-1]

    compute_loss = fitting.compute_training_loss
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fitting, "compute_training_loss", stop_at_third_step)
    with pytest.raises(RuntimeError, match="stopped"):
        distil("default", tiny_bert)
    distil("default", tiny_bert)
    assert (len(losses), weights_path.read_bytes()) == (5, expected)


def test_a_continued_run_ends_between_its_start_and_its_last_step(assets, run_command, tiny_bert):
    def continue_run(start_share):
        start = ["--paths.start", "training/default/model-last/span_tbsa"]
        distil("default-cpu", tiny_bert, *start, "--data.start_share", start_share)
        return load_file("training/default-cpu/model-last/span_tbsa/weights.safetensors")

    run_command("distillation-data")
    distil("default", tiny_bert)
    start = load_file("training/default/model-last/span_tbsa/weights.safetensors")
    last, blended, name = continue_run(0.0), continue_run(0.25), "spans.head.detector.weight"
    assert (last[name] != start[name]).any()
    assert blended[name] == pytest.approx(0.75 * last[name] + 0.25 * start[name], abs=1e-6)


def test_the_scorecard_and_the_review_sample_are_written(assets, run_command):
    run_command("score", "--only", "fast")
    card = read_results("bundled")["fast"]
    assert card["stars"]["1"] == 1 - card["stars"]["5"] == 1.0
    run_script("sample-reviews", "mirror", "sample.jsonl")
    items = [*map(json.loads, Path("sample.jsonl").read_text().splitlines())]
    assert {item["split"] for item in items} == {"test"}


def test_a_reduced_encoder_keeps_its_layers_and_frequent_pieces(assets, run_command, monkeypatch):
    monkeypatch.setattr("scripts.distillation.encoders.WORDS_PER_LANGUAGE", 20)
    monkeypatch.setattr("scripts.distillation.encoders.MULTILINGUAL_LANGUAGES", ["tr"])
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁unused", "▁sopa", "▁soup", "<mask>"]
    transformers.XLMRobertaTokenizer(vocab=[(p, -1.0) for p in pieces]).save_pretrained("full")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.XLMRobertaConfig(vocab_size=len(pieces), num_hidden_layers=3, **sizes)
    transformers.XLMRobertaModel(config).save_pretrained("full")
    run_command("distillation-data")
    run_script("reduce-encoder", "full", "small", "--layers=0,2", "--pieces=7", "--shards", SHARDS)
    model = transformers.AutoModel.from_pretrained("small")
    vocabulary = transformers.AutoTokenizer.from_pretrained("small").get_vocab()
    assert (len(model.encoder.layer), model.config.vocab_size) == (2, 6)
    assert "▁sopa" in vocabulary and "▁unused" not in vocabulary


def test_a_repeated_roast_target_is_the_one_nearest_to_its_opinion(assets):
    [(record, categories)] = read_roast(assets, "hotels", "train")
    assert record.text == "The room isn't clean. Great room! Awful."
    assert [(o.start, o.target) for o in record.opinions] == [
        (9, (4, 8)),
        (22, (28, 32)),
        (34, None),
    ]
    assert categories[28, 32] == ["rooms general"]


@given(st.text(), st.integers(0, 99))
def test_typing_noise_keeps_every_offset(text, seed):
    assert len(add_typing_noise(text, random.Random(seed))) == len(text)


@given(st.text("ab ", min_size=1), st.text("ab ", min_size=1))
def test_replaced_spans_keep_their_labels(target, opinion):
    record = parse_markup("The [soup|+|lovely] was lovely. {Go|r}!")
    replaced = replace_spans(record, {(4, 8): target, (13, 19): opinion})
    [new_target], [request] = replaced.targets, replaced.requests
    spans = [(new_target.start, new_target.end), new_target.opinion, request]
    assert [replaced.text[start:end] for start, end in spans] == [target, opinion, "Go"]
