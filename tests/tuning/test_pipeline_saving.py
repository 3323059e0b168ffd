"""Saving a pipeline loses no file."""

import pytest
import spacy

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.tuning.saving import save_pipeline


def create_pipeline(name):
    return spacy.blank("xx", meta={"name": name})


@pytest.fixture
def directory(tmp_path):
    save_pipeline(create_pipeline("first"), tmp_path / "model")
    return tmp_path / "model"


def test_a_pipeline_is_replaced_only_with_overwrite(directory):
    with pytest.raises(TbsaError, match="--overwrite"):
        save_pipeline(create_pipeline("second"), directory)


def test_overwrite_keeps_the_users_files_at_any_depth(directory):
    paths = [directory / name for name in ("notes.txt", "vocab/notes.txt", "runs/1/log.txt")]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    save_pipeline(create_pipeline("second"), directory, overwrite=True)
    assert [path.read_text() for path in paths] == ["mine"] * 3
    assert spacy.load(directory).meta["name"] == "second"


def test_another_directory_is_never_replaced(tmp_path):
    (tmp_path / "config.cfg").write_text("mine")
    with pytest.raises(TbsaError, match=r"config\.cfg"):
        save_pipeline(create_pipeline("first"), tmp_path, overwrite=True)


def test_an_interrupted_save_keeps_the_old_pipeline(directory, monkeypatch):
    def write_partially(path, *_):
        path.mkdir()
        raise KeyboardInterrupt

    monkeypatch.setattr(spacy.util, "to_disk", write_partially)
    with pytest.raises(KeyboardInterrupt):
        save_pipeline(create_pipeline("second"), directory, overwrite=True)
    assert list(directory.parent.iterdir()) == [directory]
    assert spacy.load(directory).meta["name"] == "first"
