import json
import os
import subprocess
import sys

import pytest
import spacy
from support import REVIEW, create_examples, create_pipeline, describe_targets, train_pipeline

from spacy_tbsa import pretrained


@pytest.fixture
def saved(tmp_path):
    create_pipeline().to_disk(tmp_path / "saved")
    return tmp_path / "saved"


def test_a_moved_pipeline_loads_offline_in_a_new_process(bundled, tmp_path):
    bundled.to_disk(tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    names = {path.name for path in (moved / "span_tbsa").iterdir()}
    assert names == {"manifest.json", "facts.json", "weights.safetensors", "graphs.msgpack"}
    script = (
        "import spacy, sys; d = spacy.load(sys.argv[1])(sys.argv[2]); print(d.spans['targets'])"
        "; assert 'onnx' not in sys.modules, 'the saved graphs were exported again'"
    )
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    command = [sys.executable, "-c", script, moved, REVIEW]
    assert subprocess.check_output(command, env=offline, text=True) == "[pizza, waiter]\n"


def test_loading_never_reads_the_bundled_weights(saved, monkeypatch):
    expected = describe_targets(create_pipeline()(REVIEW))
    monkeypatch.delattr(pretrained, "get_bundled_directory")
    assert describe_targets(spacy.load(saved)(REVIEW)) == expected


def test_bytes_bring_their_own_architecture():
    nlp = create_pipeline("default").from_bytes(create_pipeline("fast").to_bytes())
    assert describe_targets(nlp(REVIEW)) == describe_targets(create_pipeline("fast")(REVIEW))


def test_settings_can_be_overridden_on_load(saved):
    def load_saved(**settings):
        return spacy.load(saved, config={"components": {"span_tbsa": settings}})

    assert list(load_saved(spans_key="aspects")(REVIEW).spans) == [
        "aspects",
        "aspects_opinions",
        "aspects_requests",
    ]
    assert describe_targets(load_saved(threshold=1.0)(REVIEW)) == []


def test_a_sourced_component_keeps_its_weights(tmp_path):
    nlp = create_pipeline(None)
    train_pipeline(nlp, create_examples(nlp)).to_disk(tmp_path)
    config = {
        "nlp": {"lang": "en", "pipeline": ["span_tbsa"]},
        "components": {"span_tbsa": {"source": str(tmp_path)}},
    }
    sourced = spacy.util.load_model_from_config(config, auto_fill=True)
    text = "The wine list is lovely."
    assert describe_targets(sourced(text)) == describe_targets(nlp(text)) != []


@pytest.mark.parametrize("name", ["manifest.json", "facts.json", "weights.safetensors"])
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_damaged_directory_is_named(saved, name, damage):
    path = saved / "span_tbsa" / name
    path.unlink() if damage == "missing" else path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=f"is damaged: {name}"):
        spacy.load(saved)


def test_a_later_format_asks_for_an_upgrade(saved):
    path = saved / "span_tbsa/manifest.json"
    manifest = json.loads(path.read_text())
    assert manifest["format_version"] == 2
    path.write_text(json.dumps({**manifest, "format_version": 3}))
    with pytest.raises(ValueError, match="Upgrade"):
        spacy.load(saved)
