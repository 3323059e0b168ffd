"""Which benchmark runs exist, and the spaCy config of each."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from string import digits
from typing import Any, NamedTuple

import spacy
from thinc.api import Config

from spacy_tbsa.errors import TbsaError

from ..data.datasets import TWITTER
from .baselines import BASELINES, replace_component

SEEDS = (0, 1, 2)
SUBTASK_DATASETS = ("laptop14", "rest14")
SPANISH_DATASET = "rest16_es"
BASE_MODEL = "FacebookAI/roberta-base"
MULTILINGUAL_MODELS = {
    BASE_MODEL: "FacebookAI/xlm-roberta-base",
    "FacebookAI/roberta-large": "FacebookAI/xlm-roberta-large",
}
_MODEL = "components.span_tbsa.model"
_LONG = "transformer_long"


class Recipe(NamedTuple):
    """A file in `configs/` with overrides."""

    config: str
    overrides: dict[str, Any]


ABLATIONS = {
    "no_contextual": Recipe("paper", {f"{_MODEL}.tok2vec.contextual": None}),
    "no_boundary": Recipe("paper", {f"{_MODEL}.boundary": False}),
    "no_merged": Recipe("paper", {f"{_MODEL}.merged": False}),
    "no_attention": Recipe("paper", {f"{_MODEL}.attention": False}),
}
# Long enough for `spancat` to converge. Averaging is off, since spacy-transformers ignores it.
_HEAD_COMPARISON = Recipe(
    _LONG,
    {
        "paths.transformer": BASE_MODEL,
        "training.max_steps": 2000,
        "training.optimizer.transformer_factor": 0.06,
        "training.optimizer.average_steps": 0,
    },
)
HEADS = ("span_tbsa", *BASELINES)
# The candidates of the recipe search. Each differs from `transformer_long` in one respect.
CANDIDATES = {
    _LONG: Recipe(_LONG, {}),
    "r_drop": Recipe(_LONG, {f"{_MODEL}.consistency_weight": 1.0}),
    "masked_lm": Recipe(_LONG, {"paths.transformer": "training/encoders/roberta-large-reviews"}),
    "teacher": Recipe(_LONG, {"paths.source": "training/teacher/model-last"}),
    "self_training": Recipe(_LONG, {"training.max_steps": 1200}),
    "base_encoder": Recipe(
        _LONG, {"paths.transformer": BASE_MODEL, "training.optimizer.transformer_factor": 0.1}
    ),
    "no_averaging": Recipe(_LONG, {"training.optimizer.average_steps": 0}),
    "no_layer_decay": Recipe(
        _LONG,
        {"training.optimizer.layer_decay": 1.0, "training.optimizer.transformer_factor": 0.02},
    ),
    "double_steps": Recipe(_LONG, {"training.max_steps": 1400}),
}
RECIPES = {
    "paper": Recipe("paper", {}),
    "transformer": Recipe("transformer", {}),
    **ABLATIONS,
    **dict.fromkeys(HEADS, _HEAD_COMPARISON),
    **CANDIDATES,
}
# The configs' own steps suit the 2014 sets. rest_total is larger, and a Twitter fold smaller.
DATASET_OVERRIDES: dict[tuple[str, str], dict[str, int]] = {
    # At a constant learning rate, early stopping on dev selects the number of steps.
    ("paper", "rest_total"): {"training.max_steps": 6000, "training.patience": 1000},
    ("paper", "twitter"): {"training.max_steps": 600},
    ("transformer", "rest_total"): {"training.max_steps": 480},
    ("transformer", "twitter"): {"training.max_steps": 240},
    (_LONG, "rest_total"): {"training.max_steps": 900},
    (_LONG, "twitter"): {"training.max_steps": 400},
}


class Run(NamedTuple):
    """One training run: a key of `RECIPES`, a labelled set and a seed."""

    recipe: str
    dataset: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.recipe}/{self.dataset}/{self.seed}"

    @property
    def language(self) -> str:
        return "es" if self.dataset == SPANISH_DATASET else "en"


def iterate_search_runs() -> Iterator[Run]:
    """Yield the runs of the recipe search, which are scored on dev only."""
    for seed in SEEDS:
        yield from (Run(name, data, seed) for name in CANDIDATES for data in SUBTASK_DATASETS)


def iterate_test_runs() -> Iterator[Run]:
    """Yield the runs that are scored on test, every first seed before any second one."""
    for seed in SEEDS:
        for recipe in ("paper", "transformer", _LONG, "teacher", *ABLATIONS):
            yield from (Run(recipe, dataset, seed) for dataset in SUBTASK_DATASETS)
        yield Run("paper", "rest_total", seed)
        yield from (Run(recipe, "laptop14", seed) for recipe in HEADS)
    for recipe in ("transformer", _LONG):
        yield from (Run(recipe, data, 0) for data in ("rest_total", SPANISH_DATASET, *TWITTER))
    yield from (Run("paper", dataset, 0) for dataset in TWITTER)


def select_runs(runs: Sequence[Run], patterns: str) -> list[Run]:
    """Return the `runs` whose names match the space-separated `patterns`, in pattern order."""
    selected = []
    for pattern in patterns.split():
        if not (matches := [run for run in runs if fnmatch(run.name, pattern)]):
            raise TbsaError(f"No run matches {pattern!r}. A name is like {runs[0].name!r}.")
        selected += matches
    return list(dict.fromkeys(selected))


def build_config(
    run: Run, overrides: dict[str, Any], model_directory: Path | None = None
) -> Config:
    """Return the config of `run`.

    Args:
        run: The recipe, set and seed.
        overrides: Config values by dotted name, which take precedence over the recipe's.
        model_directory: A Hugging Face model `OWNER/NAME` is read from `NAME` in it, if present.
    """
    recipe = RECIPES[run.recipe]
    config = spacy.util.load_config(
        f"configs/{recipe.config}.cfg",
        {
            "paths.word2vec": "training/word2vec-public.bin" if recipe.config == "paper" else None,
            "nlp.lang": run.language,
            "system.seed": run.seed,
            **DATASET_OVERRIDES.get((recipe.config, run.dataset.rstrip(digits)), {}),
            **recipe.overrides,
            **overrides,
        },
    )
    paths = config["paths"]
    if run.language != "en":
        paths["transformer"] = MULTILINGUAL_MODELS.get(paths["transformer"], paths["transformer"])
    if model_directory and (path := model_directory / Path(paths["transformer"]).name).is_dir():
        paths["transformer"] = str(path)
    if run.recipe == "teacher":
        config["components"]["span_tbsa"] = {"source": paths["source"]}
    return replace_component(config, run.recipe) if run.recipe in BASELINES else config
