"""The commands that measure `analyze` and `report`, and that rebuild the package's data."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from scripts.benchmarks import routing, topics
from scripts.data.real_reviews import Review
from scripts.results import read_results

from scripts import word_vectors
from spacy_tbsa.corpus.markup import parse_markup

REPOSITORY = Path(__file__).parents[2]
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


def test_routing_counts_the_model_of_each_text(run_command, monkeypatch):
    review = Review("The screen is sharp and the battery lasts all day.", "apps")
    monkeypatch.setattr(routing, "SEMEVAL_2016", ())
    monkeypatch.setattr(routing, "read_app_reviews", lambda assets: [review] * 3)
    run_command("routing")
    assert read_results("routing")["apps"]["english_model"] == 3
    assert read_results("routing_cost").keys() == {"default", "fast"}


def test_topics_are_scored_against_the_gold_categories(run_command, monkeypatch):
    reviews = [(parse_markup("The [pizza|+] was delicious."), {(4, 9): ["food quality"]})] * 3
    monkeypatch.setattr(topics, "ENGLISH_DOMAINS", ["hotels"])
    monkeypatch.setattr(topics, "read_roast", lambda *_: reviews)
    run_command("topics")
    assert read_results("topics")["Equal targets"]["entity"] == 1.0


@needs_chromium
def test_report_is_written_and_opened(run_command):
    run_command("report-speed", "--review-count", 10)
    assert read_results("report")["10 reviews"]["findings"] > 0


@needs_chromium
def test_screenshot_is_written_to_the_docs(run_command, project):
    shutil.copytree(REPOSITORY / "examples", project.parent / "examples")
    run_command("screenshot")
    assert (project.parent / "docs/images/report.png").read_bytes().startswith(b"\x89PNG")


def test_package_data_is_laid_out_as_the_package_is(run_command, project):
    shutil.rmtree(project.parent / "corpus")
    (project.parent / "corpus").symlink_to(REPOSITORY / "corpus")
    run_command("package-data")
    output_directory = project / "training/package-data"
    paths = [path.relative_to(output_directory) for path in output_directory.rglob("*.txt")]
    assert {path.parts[0] for path in paths} == {"inference", "tuning"}
    assert all((REPOSITORY / "spacy_tbsa" / path).is_file() for path in paths)


def test_word_vectors_have_the_tensors_of_the_bundled_file(run_command, project, monkeypatch):
    generator = np.random.default_rng(0)
    prototypes = [*word_vectors.GENERAL_PROTOTYPES, *word_vectors.FRAMING_PROTOTYPES]
    (project.parent / "corpus/sentences/b.txt").write_text(f"{' '.join(prototypes)}\n" * 2)
    (project.parent / "corpus/topics").mkdir()
    groups = "praise: good, very good\npraise: love, like\nblame: bad, really bad\n"
    (project.parent / "corpus/topics/a.txt").write_text(groups)
    monkeypatch.setattr(word_vectors, "OTHER_LANGUAGES", ["es"])
    monkeypatch.setattr(word_vectors, "_list_foreign_words", lambda _: {"sopa": "sopa"})
    monkeypatch.setattr(
        word_vectors,
        "encode_words",
        lambda _, words: generator.random((len(words), 160), "float32"),
    )
    run_command("word-vectors")
    path = "pretrained/words/vectors.safetensors"
    expected = load_file(REPOSITORY / "spacy_tbsa" / path)
    assert load_file(project / "training/package-data" / path).keys() == expected.keys()
