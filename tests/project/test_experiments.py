"""The benchmark runs, on a tiny transformer and a tiny data set."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
from scripts.benchmarks import experiments, recipes, self_training, training_cost
from scripts.data.assets import Assets
from scripts.results import read_results, write_result
from spacy.tokens import DocBin

from spacy_tbsa.errors import TbsaError

PROJECT_DIRECTORY = Path(__file__).parents[2] / "project"


@pytest.fixture
def run_tiny(run_command, tiny_bert):
    """Run a command with a tiny transformer in place of every pretrained one."""

    def run_tiny(name, only, *arguments, steps=4, **variables):
        overrides = {
            "--paths.transformer": tiny_bert,
            "--training.max_steps": steps,
            "--training.eval_frequency": max(2, steps // 2),
        }
        words = [word for pair in overrides.items() for word in pair]
        run_command(name, *words, *arguments, only=only, **variables)

    return run_tiny


@pytest.mark.parametrize("recipe", recipes.HEADS)
def test_span_model_and_baselines_fit_the_training_set(recipe, run_tiny):
    learn_rate = ["--training.optimizer.learn_rate.initial_rate", 0.02]
    run_tiny("experiments", f"{recipe}/laptop14/0", *learn_rate, steps=120)
    result = read_results("experiments")[f"{recipe}/laptop14/0"]
    assert result["dev_f"] == 1.0
    assert result["extraction_f"] == 1.0
    assert ("given_acc" in result) == (recipe == "span_tbsa")


def test_rest_total_is_also_scored_without_its_leaked_sentences(run_tiny, monkeypatch):
    monkeypatch.setattr(experiments, "_compute_scores", lambda examples: {"f": len(examples)})
    run_tiny("experiments", "paper/rest_total/0", "--paths.word2vec", "null")
    result = read_results("experiments")["paper/rest_total/0"]
    assert (result["f"], result["unleaked_f"]) == (3, 2)


def test_search_runs_every_recipe_without_the_test_split(run_command, run_tiny, project, tiny_bert):
    run_command("convert", dataset="laptop14")
    fit_arguments = ["--training.max_steps", 2, "--paths.word2vec", "null"]
    run_command(
        "fit", *fit_arguments, dataset="laptop14", config="transformer_long", transformer=tiny_bert
    )
    (project / "training/teacher").mkdir()
    (project / "training/transformer_long-laptop14/model-best").rename(
        "training/teacher/model-last"
    )
    (project / "../corpus/built/laptop14/test.spacy").unlink()
    run_tiny("recipe-search", "*/laptop14/0 transformer_long/laptop14/1")
    results = read_results("search")
    assert {name.partition("/")[0] for name in results} == set(recipes.CANDIDATES)
    assert not any("f" in result for result in results.values())
    assert read_results("experiments") == {}
    assert list(project.glob("training/checkpoints/**/*.pt")) == []


def test_only_missing_runs_are_done_and_a_failure_stops_no_other(run_command, monkeypatch):
    started = []

    def train_and_score(options, run, checkpoint_path):
        started.append(run.seed)
        if run.seed == 0:
            raise MemoryError
        return {}

    monkeypatch.setattr(experiments, "_train_and_score", train_and_score)
    run_command("experiments", only="paper/laptop14/1")
    with pytest.raises(TbsaError, match="failed: paper/laptop14/0"):
        run_command("experiments", only="paper/laptop14/*")
    assert started == [1, 0, 2]
    assert list(read_results("experiments")) == ["paper/laptop14/1", "paper/laptop14/2"]


def test_pattern_that_matches_no_run_is_an_error(run_command):
    with pytest.raises(TbsaError, match="No run matches 'papr/"):
        run_command("experiments", only="papr/*")


def test_parallel_runs_all_store_their_results(run_tiny, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PROJECT_DIRECTORY), prepend=os.pathsep)
    run_tiny("experiments", "transformer_long/laptop14/*", "--no-checkpoints", processes=2)
    assert len(read_results("experiments")) == len(recipes.SEEDS)


def test_concurrent_writers_lose_no_result(project):
    with ThreadPoolExecutor(8) as executor:
        list(executor.map(lambda index: write_result("a", str(index), index), range(32)))
    assert sorted(read_results("a").values()) == list(range(32))


def test_spanish_run_reads_the_multilingual_model_from_the_model_directory(project):
    (project / "models/xlm-roberta-large").mkdir(parents=True)
    run = recipes.Run("transformer_long", recipes.SPANISH_DATASET, 0)
    config = recipes.build_config(run, {}, Path("models")).interpolate()
    assert config["nlp"]["lang"] == "es"
    tok2vec = config["components"]["span_tbsa"]["model"]["tok2vec"]
    assert Path(tok2vec["name"]) == Path("models/xlm-roberta-large")


def test_self_training_keeps_the_majority_vote(project):
    directory = self_training.ENSEMBLE_DIRECTORY / "laptop14"
    directory.mkdir(parents=True)
    (directory / "sentences.txt").write_text("good fan , bad lid")
    fan, lid = [5, 8, "positive"], [15, 18, "negative"]
    for seed, targets in enumerate([[fan, lid], [fan], []]):
        (directory / f"{seed}.json").write_text(json.dumps([targets]))
    self_training.write_training_data(Assets("mirror"), "laptop14", Path("train.spacy"))
    *_, doc = DocBin().from_disk("train.spacy").get_docs(spacy.blank("en").vocab)
    assert [(span.text, span.label_) for span in doc.spans["targets"]] == [("fan", "positive")]


def test_training_cost_times_both_loops(run_command, tiny_bert, monkeypatch):
    monkeypatch.setattr(training_cost, "STEPS_PER_ROUND", {"transformer": 1})
    run_command("training-cost", "--paths.transformer", tiny_bert)
    assert set(read_results("training")["transformer"]) == {"spacy_ms", "pytorch_ms", "ratio"}
