"""The overwrite guard and atomic writes."""

import os

import pytest

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.files import is_own_output, predates_records, write_output


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "out.csv"


def write_text(path, text, command="analyze", **options):
    with write_output(path, command=command, **options) as temporary_path:
        temporary_path.write_text(text)


def test_a_command_replaces_its_own_output(path):
    write_text(path, "first")
    write_text(path, "second")
    assert path.read_text() == "second"


def test_another_commands_output_needs_overwrite(path):
    write_text(path, "first", command="select")
    with pytest.raises(TbsaError, match="--overwrite"):
        write_text(path, "second")
    write_text(path, "second", overwrite=True)
    assert path.read_text() == "second"


def test_an_edited_output_is_kept(path):
    write_text(path, "first")
    path.write_text("first, corrected")
    with pytest.raises(TbsaError, match="--overwrite"):
        write_text(path, "second")
    assert path.read_text() == "first, corrected"


def test_a_file_that_appears_during_the_run_is_kept(path):
    with (
        pytest.raises(TbsaError, match="--overwrite"),
        write_output(path, command="x") as temporary_path,
    ):
        temporary_path.write_text("results")
        path.write_text("an export")
    assert path.read_text() == "an export"


def test_an_input_is_never_replaced(path):
    write_text(path, "first")
    with pytest.raises(TbsaError, match="replace the input"):
        write_text(path, "second", inputs=[path], overwrite=True)


def test_an_unusable_state_directory_only_disables_recognition(path, tmp_path):
    (tmp_path / "state").touch()
    write_text(path, "first")
    assert path.read_text() == "first" and not is_own_output(path, "analyze")


def test_a_file_predates_the_records_until_it_changes(path):
    path.write_text("first")
    assert predates_records(path)
    write_text(path.with_name("other.csv"), "second")
    os.utime(path, (0, 0))
    assert predates_records(path)
    path.write_text("edited")
    assert not predates_records(path)
