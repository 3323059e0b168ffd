"""A copy of the spaCy project with tiny data, whose commands run in this process."""

import hashlib
import shlex
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from scripts.__main__ import app
from weasel.util import load_project_config

REPOSITORY = Path(__file__).parents[2]
# Each has the form "The TARGET ...", with a one-word target.
TRAIN_SENTENCES = {
    "The soup was lovely .": "positive",
    "The app was short .": "negative",
    "The bread is average .": "neutral",
    "The ferry is lovely .": "positive",
}
TEST_SENTENCES = {"The bread was lovely .": "positive", "The ferry was short .": "negative"}


def format_tagged(text, polarity):
    tags = ["O", f"T-{polarity[:3].upper()}", *"OOO"]
    return f"{text}####" + " ".join(f"{w}={t}" for w, t in zip(text.split(), tags, strict=True))


def format_xml(text, polarity):
    target = text.split()[1]
    term = f'<aspectTerm term="{target}" polarity="{polarity}" from="4" to="{4 + len(target)}"/>'
    return f"<sentence><text>{escape(text)}</text><aspectTerms>{term}</aspectTerms></sentence>"


def format_triplets(text, polarity):
    return f"{text}####[([1], [3], '{polarity[:3].upper()}')]"


def generate_data_files():
    splits = {"train": TRAIN_SENTENCES, "dev": TRAIN_SENTENCES, "test": TEST_SENTENCES}
    for split, sentences in splits.items():
        tagged = [format_tagged(*item) for item in sentences.items()]
        leaked = [format_tagged("The soup was lovely .", "positive")] if split == "test" else []
        yield f"a/data/laptop14/{split}.txt", tagged
        yield f"a/data/rest_total/{split}.txt", tagged + leaked
        for domain in ("book", "pet"):
            yield (
                f"a/dataset/{domain}/{split}.txt",
                [format_triplets(*i) for i in sentences.items()],
            )
    for split in ("Train", "Test"):
        sentences = [format_xml(*item) for item in TEST_SENTENCES.items()]
        yield f"a/Laptop_{split}_v2.xml", ["<sentences>", *sentences, "</sentences>"]
    lines = [f"The soup was lovely on day {day}." for day in range(20)]
    yield "a/raw_data/electronics/review_positive", lines


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf8")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory: a project whose public data is in `mirror`, beside it."""
    directory = tmp_path / "project"
    shutil.copytree(REPOSITORY / "project/configs", directory / "configs")
    shutil.copy(REPOSITORY / "project/project.yml", directory)
    checksums = []
    for name, lines in generate_data_files():
        write_lines(path := tmp_path / "mirror" / name, lines)
        checksums.append(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}")
    write_lines(directory / "data.sha256", checksums)
    # The dev split is selected by a hash of the first words, so these vary.
    templates = ["Day {}: the [soup|+|lovely] was lovely.", "Day {}: the [app|-|slow] was slow."]
    lines = [template.format(day) for template in templates for day in range(64)]
    write_lines(tmp_path / "corpus/sentences/a.txt", lines)
    write_lines(tmp_path / "corpus/behaviour/a.txt", [t.format(99) for t in templates])
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def run_command(project):
    """Run a command of project.yml with further `arguments` and the given `variables`."""

    def run_command(name, *arguments, **variables):
        overrides = {f"vars.{key}": value for key, value in {"data": "mirror", **variables}.items()}
        commands = load_project_config(project, overrides=overrides)["commands"]
        for line in next(command["script"] for command in commands if command["name"] == name):
            words = shlex.split(line)
            assert words[:3] == ["python", "-m", "scripts"]
            app([*words[3:], *map(str, arguments)], standalone_mode=False)

    return run_command
