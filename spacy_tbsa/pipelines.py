"""Turning a `--model` value into a pipeline, and running one on plain texts."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from .errors import TbsaError
from .extensions import get_findings
from .model.findings import Findings
from .model.gold import PROBABILITIES
from .pipe import SpanTBSA
from .pretrained import BUNDLED, BUNDLED_LANGUAGES

# The model is as good as sure that a less likely span is none.
_MIN_UNCERTAIN_PROBABILITY = 0.05


def load_pipeline(model: str | Path = "default", gpu_id: int = -1) -> Language:
    """Load a bundled model by name, or a saved or installed pipeline that has the component.

    Args:
        model: One of `pretrained.BUNDLED`, a directory or a package name.
        gpu_id: The GPU to run on, or -1 for the CPU.
    """
    if gpu_id >= 0:
        select_gpu(gpu_id)
    if model in BUNDLED:
        nlp = spacy.blank("en" if BUNDLED_LANGUAGES[str(model)] == ("en",) else "xx")
        nlp.add_pipe("span_tbsa", config={"weights": model})
        return nlp
    if not (Path(model, "config.cfg").is_file() or _is_pipeline_package(str(model))):
        raise TbsaError(f"'{model}' is not one of {', '.join(BUNDLED)}, nor a saved pipeline.")
    try:
        nlp = spacy.load(model)
    except TbsaError:
        raise
    except Exception as error:  # Each damaged file fails in its own reader's way.
        reason = next(filter(str.strip, str(error).splitlines()), type(error).__name__)
        raise TbsaError(f"The pipeline '{model}' cannot be loaded: {reason}") from error
    find_component(nlp)
    return nlp


def select_gpu(gpu_id: int) -> None:
    """Make the pipelines that this thread loads from now on run on the GPU `gpu_id`."""
    try:
        spacy.require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:
        raise TbsaError(
            f"GPU {gpu_id} is not available ({str(error).splitlines()[0]}). It needs an NVIDIA "
            "driver, a CUDA build of torch and CuPy, which the package's `gpu` extra installs."
        ) from error


def find_component(nlp: Language) -> SpanTBSA:
    """Return the first `span_tbsa` component of `nlp`."""
    for _, component in nlp.pipeline:
        if isinstance(component, SpanTBSA):
            return component
    raise TbsaError(f"The pipeline has no span_tbsa component, only {nlp.pipe_names}.")


def predict_findings(nlp: Language, texts: Iterable[str]) -> Iterator[Findings]:
    """Yield the findings of `nlp` for each of `texts`, in order.

    A bundled model on its own builds no Docs here, so spaCy's vocabulary does not grow.
    """
    component = find_component(nlp)
    if component.reads_raw_text and len(nlp.pipeline) == 1:
        for batch in batched(texts, nlp.batch_size):  # noqa: B911
            yield from component.predict(batch)
    else:
        yield from (get_findings(doc, component.key) for doc in nlp.pipe(texts))


def predict_uncertainties(nlp: Language, texts: Iterable[str]) -> Iterator[float]:
    """Yield, for each of `texts`, the error probability of the model's least certain target."""
    component = find_component(nlp)
    inputs: Iterable[Doc] | Iterable[str] = texts
    if not component.reads_raw_text:
        inputs = nlp.pipe(texts, disable=[component.name])
    for batch in spacy.util.minibatch(inputs, nlp.batch_size):
        for tables in component.predict_soft_labels(batch, _MIN_UNCERTAIN_PROBABILITY):
            probabilities = tables["targets"][:, PROBABILITIES]
            target, polarity = probabilities[:, 0], probabilities[:, 1:].max(axis=1)
            # The likeliest outcome is either no target, or a target of the likeliest polarity.
            yield float(target.clip(max=1 - target * polarity).max(initial=0.0))


def _is_pipeline_package(name: str) -> bool:
    return name in spacy.util.get_installed_models()
