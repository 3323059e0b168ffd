import re

import pytest
from typer.testing import CliRunner

from spacy_tbsa.cli import app
from spacy_tbsa.inference import batch
from spacy_tbsa.model.findings import Finding, Findings


@pytest.fixture(scope="session")
def run_analyze():
    """Run `spacy-tbsa analyze` in this process, with the `fast` model unless another is given."""

    def run(*arguments, stdin=None, model="fast"):
        command = ["analyze", "--model", str(model), *map(str, arguments)]
        return CliRunner().invoke(app, command, input=stdin, catch_exceptions=False)

    return run


@pytest.fixture
def mock_models(monkeypatch):
    """Replace the bundled models with patterns, and return the texts that each one receives."""
    received = {}

    def find_spans(text, pattern, label, link=None):
        return [Finding(*m.span(), label, 0.9, link) for m in re.finditer(pattern, text)]

    def predict_findings(name, texts):
        for text in texts:
            received.setdefault(name, []).append(text)
            linked = find_spans(text, "delicious", "positive", link=(0, 0))
            link = linked[0][:2] if linked else None
            yield Findings(
                find_spans(text, "pizza", "positive", link),
                linked + find_spans(text, "Never again", "negative"),
                find_spans(text, "add a dark mode", "request"),
            )

    monkeypatch.setattr(batch, "identify_model", lambda name, gpu_id: batch.ModelSpec(name, ""))
    monkeypatch.setattr(batch, "load_cached_pipeline", lambda spec: spec.name)
    monkeypatch.setattr(batch, "_predict_texts", predict_findings)
    return received
