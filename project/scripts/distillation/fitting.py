"""Training a teacher or a student on shards, with the component's own model and loss."""

import random
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from time import perf_counter
from typing import Any

import safetensors.numpy
import spacy
import torch
from spacy.language import Language
from spacy.training import Example
from thinc.api import Config
from torch.utils.data import DataLoader

from spacy_tbsa.model.architecture import SpanModel, TrainingInput
from spacy_tbsa.model.gold import align_gold
from spacy_tbsa.model.loss import compute_training_loss
from spacy_tbsa.model.storage import WEIGHTS
from spacy_tbsa.model.windows import Windows
from spacy_tbsa.nn.quantization import dequantize_weights
from spacy_tbsa.pipelines import find_component

from ..checkpoints import TrainingState, compute_run_fingerprint, load_checkpoint, save_checkpoint
from ..training import CHECKPOINT_FILENAME, resolve_settings
from .augmentation import add_typing_noise
from .shards import LabelledText, read_shard

CHECKPOINT_SECONDS = 600
LOG_STEPS = 500
POOL_SIZE = 2000  # texts sorted by length at a time

type SourcedText = tuple[str, LabelledText]


def fit_on_shards(config: Config, output_directory: Path) -> Language:
    """Train `config` to its last step, save it in `output_directory`, and return it.

    The config's `[data]` block has `languages`, `batch_characters`, and `weights`, which gives
    for each pattern under `paths.data` how often an epoch draws each text of its shards. An
    optional `paths.start` is a saved component whose weights to start from, and
    `data.start_share` is their share in the final weights.
    """
    checkpoint_path, fingerprint = (
        output_directory / CHECKPOINT_FILENAME,
        compute_run_fingerprint(config),
    )
    state = load_checkpoint(checkpoint_path, fingerprint) or _create_state(config, fingerprint)
    nlp, optimizer, settings = state.nlp, state.optimizer, resolve_settings(state.nlp)
    optimizer.schedules = settings["optimizer"].schedules
    for schedule in optimizer.schedules.values():
        list(islice(schedule, state.step))
    component = find_component(nlp)
    batches = islice(_iterate_batches(config.interpolate()), state.step, settings["max_steps"])
    start_time = checkpoint_time = perf_counter()
    for inputs in _load_inputs(component.model, [*batches]):
        loss = compute_training_loss(component.model, inputs, settings["dropout"])
        loss.backward()
        component.finish_update(optimizer)
        optimizer.step_schedules()
        state.step += 1
        if state.step % LOG_STEPS == 0:
            seconds = perf_counter() - start_time
            print(f"step {state.step}, {seconds:.0f} s: loss {loss.item():.3f}", flush=True)
        if perf_counter() - checkpoint_time > CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint_path, state)
            checkpoint_time = perf_counter()
    if start_share := config["data"].get("start_share"):
        blend_weights(component.model, Path(config["paths"]["start"]), start_share)
    assert component.description is not None
    component.description.trained = True
    component.description.languages = config["data"]["languages"]
    output_directory.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(output_directory / "model-last")
    checkpoint_path.unlink(missing_ok=True)
    return nlp


def _create_state(config: Config, fingerprint: str) -> TrainingState:
    sections = Config({name: block for name, block in config.items() if name != "data"})
    nlp = spacy.util.load_model_from_config(sections, auto_fill=True)
    settings = resolve_settings(nlp)
    spacy.util.fix_random_seed(settings["seed"])
    example = Example.from_dict(
        nlp.make_doc("Good tea"), {"spans": {"targets": [(5, 8, "positive")]}}
    )
    nlp.initialize(lambda: [example], sgd=settings["optimizer"])
    if start := config["paths"].get("start"):
        blend_weights(find_component(nlp).model, Path(start), 1.0)
    return TrainingState(fingerprint, nlp, settings["optimizer"])


def blend_weights(model: SpanModel, component_directory: Path, share: float) -> None:
    """Move the weights of `model` by `share` to a saved component's, which may lack some heads."""
    weights = dequantize_weights(safetensors.numpy.load_file(component_directory / WEIGHTS))
    for part, shim in {"encoder": model.encoder.shim, "spans": model.shim}.items():
        for name, weight in shim.get_module().state_dict(prefix=f"{part}.").items():
            if name in weights:
                weight.lerp_(torch.from_numpy(weights[name]).to(weight.device), share)
        shim.discard_compiled()


def _iterate_batches(config: Config) -> Iterator[list[SourcedText]]:
    """Batches of texts of like length. The order depends on the config alone."""
    generator, data = random.Random(config["training"]["seed"]), config["data"]
    shards = [
        ([(path.stem.partition("-")[0], item) for item in read_shard(path)], weight)
        for pattern, weight in data["weights"].items()
        for path in sorted(Path(config["paths"]["data"]).glob(pattern))
    ]
    if not any(items for items, _ in shards):
        raise FileNotFoundError(f"No shard in {config['paths']['data']} matches `data.weights`.")
    for epoch in count(1):
        texts = [
            text
            for items, weight in shards
            for text in items * int(weight)
            + generator.sample(items, round(weight % 1 * len(items)))
        ]
        generator.shuffle(texts)
        batches: list[list[SourcedText]] = [[]]
        size = 0
        for start in range(0, len(texts), POOL_SIZE):
            for text in sorted(texts[start : start + POOL_SIZE], key=lambda t: len(t[1].text)):
                if size >= data["batch_characters"]:
                    batches.append([])
                    size = 0
                batches[-1].append(text)
                size += len(text[1].text)
        generator.shuffle(batches)
        print(f"Epoch {epoch} has {len(batches)} batches.", flush=True)
        yield from batches


def _load_inputs(model: SpanModel, batches: Any) -> DataLoader:
    def create_input(batch: Any) -> TrainingInput:
        generator = random.Random(batch[0][1].text)
        words = model.read_words([add_typing_noise(item.text, generator) for _, item in batch])
        gold = align_gold([item.tables for _, item in batch], words, model.max_lengths)
        return TrainingInput(Windows(words), gold, [source for source, _ in batch])

    # A GPU would otherwise wait for the text to be cut into words.
    workers: dict[str, Any] = {"num_workers": 3, "multiprocessing_context": "fork"}
    uses_gpu = model.device.type == "cuda"
    return DataLoader(
        batches, batch_size=None, collate_fn=create_input, **(workers if uses_gpu else {})
    )
