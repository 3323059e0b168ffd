"""The time of a training step through spaCy, beside a plain PyTorch loop on the same model."""

from collections.abc import Iterator
from itertools import cycle, islice
from statistics import median

import torch
from spacy.language import Language
from spacy.training import Example
from spacy.training.initialize import init_nlp

from spacy_tbsa.model.loss import compute_training_loss
from spacy_tbsa.pipelines import find_component

from ..data.prepare import convert_dataset
from ..results import write_result
from ..training import iterate_batches, iterate_steps, read_examples, resolve_settings
from .experiments import RunOptions, build_run_config
from .recipes import Run
from .timing import measure_seconds

DATASET = "laptop14"
STEPS_PER_ROUND = {"paper": 30, "transformer": 3}
ROUND_COUNT = 5


def measure_training_cost(options: RunOptions) -> None:
    """Store the milliseconds per step of both loops, with the data and overrides of `options`."""
    convert_dataset(options.assets, DATASET, options.get_data_directory(DATASET))
    for recipe, step_count in STEPS_PER_ROUND.items():
        nlp = init_nlp(build_run_config(options, Run(recipe, DATASET, 0)))
        write_result("training", recipe, _measure_loops(nlp, step_count))


def _measure_loops(nlp: Language, step_count: int) -> dict[str, float]:
    settings = resolve_settings(nlp)
    train_examples, _ = read_examples(nlp, settings)
    # The same batches in every round, or the first loop to meet a shape would build its kernels.
    batches = list(islice(iterate_batches(train_examples, settings), step_count))
    loops = {
        "spacy_ms": iterate_steps(nlp, settings["optimizer"], settings, cycle(batches)),
        "pytorch_ms": _iterate_plain_steps(nlp, [b for _, b in batches], settings["dropout"]),
    }
    # The loops alternate, so that a change in the machine's load affects both.
    _, *rounds = [
        {name: measure_seconds(list, islice(loop, step_count)) for name, loop in loops.items()}
        for _ in range(1 + ROUND_COUNT)
    ]
    result = {name: 1000 * median(times[name] for times in rounds) / step_count for name in loops}
    return {**result, "ratio": result["spacy_ms"] / result["pytorch_ms"]}


def _iterate_plain_steps(
    nlp: Language, batches: list[list[Example]], dropout: float
) -> Iterator[None]:
    component = find_component(nlp)
    model = component.model
    modules = torch.nn.ModuleList([model.shim.get_module(), model.encoder.shim.get_module()])
    weights = [weight for weight in modules.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=1e-5, fused=True)
    for inputs in cycle([component.create_training_input(batch) for batch in batches]):
        compute_training_loss(model, inputs, dropout).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad(set_to_none=False)
        yield
