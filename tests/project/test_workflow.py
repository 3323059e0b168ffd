"""The workflow `all` as spaCy runs it, the configs, and the data steps."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from scripts.__main__ import app
from scripts.data.assets import Assets
from scripts.data.datasets import load_split
from scripts.data.unlabelled import PAPER_EXAMPLE, HeldOut
from weasel.util import load_project_config

from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.corpus.records import Record

PROJECT_DIRECTORY = Path(__file__).parents[2] / "project"


def test_workflow_trains_evaluates_and_packages(project, monkeypatch):
    shutil.copytree(PROJECT_DIRECTORY / "scripts", project / "scripts")
    monkeypatch.setenv("SPACY_CONFIG_OVERRIDES", "--training.max_steps 60")
    command = [sys.executable, "-m", "spacy", "project", "run", "all", "project"]
    subprocess.run(command, cwd=project.parent, check=True)
    scores = json.loads((project / "training/bilstm-own/test.json").read_text())
    assert scores["spans_targets_f"] == 1.0
    assert list(project.glob("packages/*/dist/*.whl"))


def test_every_script_line_names_a_command_and_existing_configs():
    command_names = typer.main.get_command(app).commands
    for command in load_project_config(PROJECT_DIRECTORY)["commands"]:
        for _, _, module, name, *arguments in map(shlex.split, command["script"]):
            assert module == "spacy" or name in command_names
            configs = [argument for argument in arguments if argument.endswith(".cfg")]
            assert all((PROJECT_DIRECTORY / config).is_file() for config in configs)


def test_public_word2vec_has_the_frequent_words_of_the_unlabelled_text(run_command, project):
    run_command("public-word2vec")
    vectors = (project / "training/word2vec-public.bin").read_bytes()
    assert vectors.partition(b"\n")[0] == b"7 200"
    assert b"lovely " in vectors


def test_fetch_refuses_a_file_with_the_wrong_checksum(run_command, project):
    name = "a/data/laptop14/dev.txt"
    source, copy = project.parent / "mirror" / name, project / "assets" / name
    expected = source.read_bytes()
    source.write_text("changed")
    with pytest.raises(ValueError, match="checksum"):
        run_command("fetch")
    assert not copy.exists()
    source.write_bytes(expected)
    run_command("fetch")
    assert copy.read_bytes() == expected


def test_held_out_sentences_are_removed_from_training_text(project):
    assets = Assets("mirror")
    test_text = load_split(assets, "own", "test")[0].text
    record = parse_markup(f"{test_text.upper()} A [zip|-|broke] broke. {PAPER_EXAMPLE}!")
    kept = HeldOut(assets, ["own"], ["test"]).remove_from([record, Record(test_text)])
    assert list(kept) == [parse_markup("A [zip|-|broke] broke.")]
