"""The `fit` command and its checkpoints."""

import pytest
import spacy
from scripts.checkpoints import copy_weights

from scripts import training
from spacy_tbsa.errors import TbsaError

SHORT_RUN = ["--training.max_steps", 9, "--training.eval_frequency", 3, "--paths.word2vec", "null"]


def hash_weights(nlp):
    return hash(b"".join(weight.tobytes() for weight in copy_weights(nlp).values()))


@pytest.fixture
def fit(run_command, project, tiny_bert):
    """Run `fit`, and return a hash of the saved weights."""
    run_command("convert")

    def fit(config, *arguments):
        run_command("fit", *SHORT_RUN, *arguments, config=config, transformer=tiny_bert)
        nlp = spacy.load(project / f"training/{config}-own/model-best")
        return hash_weights(nlp)

    return fit


def set_dev_scores(monkeypatch, scores):
    """Make the evaluations give `scores`, then interrupt. Return each one's weight hash."""
    evaluated = []

    def score_dev(nlp, examples):
        if len(evaluated) == len(scores):
            raise KeyboardInterrupt
        evaluated.append(hash_weights(nlp))
        return scores[len(evaluated) - 1]

    monkeypatch.setattr(training, "_compute_weighted_score", score_dev)
    return evaluated


def interrupt_after_first_checkpoint(fit, config, monkeypatch):
    set_dev_scores(monkeypatch, [0.5])
    # Typer turns the interrupt into an exit code, so the saved pipeline is what is missing.
    with pytest.raises(OSError, match="model-best"):
        fit(config)


@pytest.mark.parametrize("config", ["bilstm", "transformer_long", "paper"])
def test_interrupted_run_resumes_and_gives_the_same_weights(config, fit, monkeypatch, project):
    interrupt_after_first_checkpoint(fit, config, monkeypatch)
    evaluated = set_dev_scores(monkeypatch, [0.6, 0.7])
    resumed = fit(config)
    assert len(evaluated) == 2
    assert list(project.glob("training/*/*.pt")) == []
    set_dev_scores(monkeypatch, [0.5, 0.6, 0.7])
    assert fit(config) == resumed


def test_checkpoint_of_another_config_is_not_resumed(fit, monkeypatch):
    interrupt_after_first_checkpoint(fit, "bilstm", monkeypatch)
    evaluated = set_dev_scores(monkeypatch, [0.5, 0.6, 0.7])
    fit("bilstm", "--training.dropout", 0.25)
    assert len(evaluated) == 3


def test_weights_that_are_best_on_dev_are_saved(fit, monkeypatch):
    evaluated = set_dev_scores(monkeypatch, [0.1, 0.9, 0.5])
    saved = fit("bilstm")
    assert [saved == weights for weights in evaluated] == [False, True, False]


def test_patience_stops_a_run_early(fit, monkeypatch):
    evaluated = set_dev_scores(monkeypatch, [0.9, 0.1, 0.1])
    fit("bilstm", "--training.patience", 3)
    assert len(evaluated) == 2


def test_empty_corpus_is_an_error(fit, project):
    spacy.tokens.DocBin().to_disk(project / "../corpus/built/own/dev.spacy")
    with pytest.raises(TbsaError, match="dev corpus 0"):
        fit("bilstm")
