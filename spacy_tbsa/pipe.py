"""The `span_tbsa` pipeline component: spaCy's lifecycle and nothing else."""

import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextvars import Context
from dataclasses import replace
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, get_current_ops, noop, set_current_ops
from torch import Tensor

from . import pretrained
from .errors import TbsaError
from .extensions import set_findings
from .model import gold, prediction, storage
from .model.architecture import PLAIN_ARCHITECTURE, KindScores, SpanModel, TrainingInput
from .model.decoding import decode_findings
from .model.findings import POLARITIES, REQUEST_LABEL, Findings, Offsets, get_span_keys
from .model.loss import compute_loss, compute_training_loss
from .model.optimizer import build_optimizer
from .model.parallel import limit_threads_after_fork
from .model.windows import Windows

# With calibrated probabilities, F1 peaks at a cut-off of about half its own value.
DEFAULT_THRESHOLD = 0.3
_MIN_REHEARSED_PROBABILITY = 0.01
_LOADING_LOCK = threading.Lock()


class SpanTBSA(TrainablePipe):
    """Finds targets, opinions and requests. docs/component.md defines the parameters."""

    model: SpanModel

    def __init__(
        self,
        vocab: Vocab,
        model: SpanModel | None,
        name: str,
        *,
        weights: str | None,
        spans_key: str,
        threshold: float | None,
        given: str | None,
        reduced_precision: bool,
        split_tokens: bool,
        scorer: Callable | None,
    ) -> None:
        # The placeholder is replaced on first use. Loading here would make every saved pipeline
        # read the bundled weights before its own.
        super().__init__(vocab, model or noop(), name)
        self.weights = weights
        self.key = spans_key
        self.threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        self.given = given
        self.reduced_precision = reduced_precision
        self.split_tokens = split_tokens
        self.scorer = scorer
        self.description: storage.Description | None = None
        self._configured_threshold = threshold
        self._ops = get_current_ops()
        self._is_pretrained = False
        self._starting_model: SpanModel | None = None
        # Added now, because a memory zone frees the strings that it sees first.
        for string in (*POLARITIES, REQUEST_LABEL, *get_span_keys(spans_key).values(), "dep"):
            vocab.strings.add(string)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of targets and opinions."""
        return POLARITIES

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes of the languages that the weights read."""
        if self.description is None and self.weights is not None:
            return pretrained.BUNDLED_LANGUAGES[self.weights]
        return tuple(self._ensure_weights_loaded().languages)

    @property
    def reads_raw_text(self) -> bool:
        """Whether `predict` takes strings as well as Docs."""
        self._ensure_weights_loaded()
        return self.model.settings.normalize and self.given is None

    def add_label(self, label: str) -> int:
        """Return 0, since the labels are fixed, or raise an error if `label` is not one."""
        if label not in (*POLARITIES, REQUEST_LABEL):
            raise TbsaError(f"The label {label!r} is not one of {', '.join(POLARITIES)}.")
        return 0

    def predict(self, docs: Iterable[Any]) -> list[Findings]:
        """Return the findings of each of `docs`, without changing them."""
        docs = list(docs)
        description = self._require_trained_weights(docs)
        if not docs:
            return []
        words, fast = self.model.read_words(docs), self.reduced_precision
        if self.given is None:
            table = prediction.predict_spans(self.model, words, threshold=self.threshold, fast=fast)
            has_opinions = "opinions" in self.model.settings.kinds
            return decode_findings(table, words, description.calibration, snap_links=has_opinions)
        offsets = [self._get_given_offsets(doc, self.given) for doc in docs]
        table = prediction.classify_given_spans(self.model, words, offsets, fast=fast)
        return decode_findings(table, words, {}, snap_links=False)

    def predict_soft_labels(
        self, docs: Sequence[Any], min_probability: float
    ) -> list[gold.SpanTables]:
        """Return all spans of each of `docs` that reach `min_probability`, overlapping or not."""
        self._require_trained_weights(docs)
        return prediction.predict_soft_labels(
            self.model,
            self.model.read_words(docs),
            min_probability=min_probability,
            fast=self.reduced_precision,
        )

    def set_annotations(self, docs: Iterable[Doc], scores: list[Findings]) -> None:
        """Write `scores`, the result of `predict`, to `docs`."""
        split_tokens = self.split_tokens and self.given is None
        for doc, findings in zip(docs, scores, strict=True):
            set_findings(doc, self.key, findings, split_tokens=split_tokens)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Return the scorer's scores for `examples`."""
        return self.scorer(examples, **{**kwargs, "spans_key": self.key}) if self.scorer else {}

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Iterable[str] | None = None,
    ) -> None:
        """Create starting weights. Bundled or loaded ones are kept, to be fine-tuned.

        Args:
            get_examples: Returns the training data.
            nlp: The pipeline that the component is part of.
            labels: Checked against the fixed labels.
        """
        validate_get_examples(get_examples, "SpanTBSA.initialize")
        examples = list(get_examples())
        for label in labels or ():
            self.add_label(label)
        if nlp is not None:
            score_weights, name = nlp.config["training"]["score_weights"], f"spans_{self.key}_f"
            score_weights[name] = 1.0 if score_weights.get(name) is None else score_weights[name]
        docs = [example.predicted for example in examples]
        if self.weights is not None or (self.description and self.description.trained):
            self._ensure_weights_loaded()
            if len(examples) == 1 and not (examples[0].y.spans or examples[0].y.ents):
                return  # the dummy Doc of a bare nlp.initialize()
            gold.require_span_key(examples, self.key)
        else:
            gold.require_span_key(examples, self.key)
            block = nlp.config.interpolate()["components"][self.name]["model"] if nlp else None
            if not isinstance(self.model, SpanModel):
                self.model = self._build_model(PLAIN_ARCHITECTURE)
            self.model.initialize_weights(docs)
            architecture = block or PLAIN_ARCHITECTURE
            self.description = storage.Description([self.vocab.lang], architecture, trained=False)
        tables = [gold.read_span_tables(example.reference, self.key) for example in examples]
        max_length = self.model.settings.max_span_length
        if counts := gold.count_unlearnable_targets(
            tables, self.model.read_words(docs), max_length
        ):
            reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
            warnings.warn(
                f"'{self.name}' cannot learn to find some gold spans: {reasons}. "
                "They still count against recall.",
                stacklevel=2,
            )

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from `examples` with dropout `drop`, step `sgd` if given, and add to `losses`."""
        description = self._ensure_weights_loaded()
        examples = list(examples)
        validate_examples(examples, "SpanTBSA.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if not examples or not len((inputs := self.create_training_input(examples)).windows):
            return losses
        limit_threads_after_fork()
        # Even without labels there is a backward pass, which a listener's upstream waits for.
        loss = compute_training_loss(self.model, inputs, drop)
        loss.backward()
        if any(spans.is_labelled.any() for spans in inputs.gold.values()):
            description.trained = True
        elif any(span.label_ in POLARITIES for eg in examples for span in _get_all_spans(eg.y)):
            # A sourced component is never initialised, so this is its first sight of the data.
            gold.require_span_key(examples, self.key)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += loss.item()
        return losses

    def create_training_input(self, examples: Sequence[Example]) -> TrainingInput:
        """Return the model's input for `examples`."""
        docs = [example.predicted for example in examples]
        check_language(self.languages, docs[0].lang_)
        words = self.model.read_words(docs)
        tables = [gold.read_span_tables(example.reference, self.key) for example in examples]
        groups = [example.reference.spans.get(self.key) for example in examples]
        return TrainingInput(
            Windows(words),
            gold.align_gold(self._add_rehearsal(tables, docs), words, self.model.max_lengths),
            [None if group is None else group.attrs.get("source") for group in groups],
        )

    def get_loss(self, examples: Iterable[Example], scores: list[KindScores]) -> tuple[float, Any]:
        """Return the loss of the model's `scores`, and the argument of its backward callback."""
        loss: Tensor = compute_loss(self.model, scores)
        return loss.item(), loss

    def create_optimizer(self) -> Optimizer:
        return build_optimizer()

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the component, without the parts `cfg` or `model` if in `exclude`."""
        return srsly.msgpack_dumps(self._save_files(set(exclude)))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> SpanTBSA:
        """Load `bytes_data`, without the parts `cfg` or `model` if in `exclude`."""
        files = srsly.msgpack_loads(bytes_data)
        return self._load_files(files, f"The saved '{self.name}'", set(exclude))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save to the directory `path`, without the parts `cfg` or `model` if in `exclude`."""
        storage.write_directory(Path(path), self._save_files(set(exclude)))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> SpanTBSA:
        """Load the directory `path`, without the parts `cfg` or `model` if in `exclude`."""
        files = storage.read_directory(Path(path))
        return self._load_files(files, f"The model in {path}", set(exclude))

    def _save_files(self, exclude: Collection[str]) -> storage.Files:
        thresholds = {"configured": self._configured_threshold, "current": self.threshold}
        description = self._ensure_weights_loaded()
        description = replace(description, thresholds={} if "cfg" in exclude else thresholds)
        files = {} if "model" in exclude else storage.save_weights(self.model)
        return storage.add_manifest(files, description)

    def _load_files(self, files: storage.Files, origin: str, exclude: Collection[str]) -> SpanTBSA:
        description = storage.read_description(files, origin, verify="model" not in exclude)
        check_language(description.languages, self.vocab.lang)
        saved = {} if "cfg" in exclude else description.thresholds
        # A threshold that differs from the saved config's is an override, and wins.
        if (current := saved.get("current")) is not None and self._configured_threshold in (
            None,
            saved["configured"],
        ):
            self.threshold = current
        if "model" not in exclude:
            # A model from the config is kept, since its listeners are already linked.
            if self.weights is not None or not isinstance(self.model, SpanModel):
                self.model = self._build_model(description.architecture)
            storage.load_weights(self.model, files, origin)
            self._is_pretrained, self._starting_model = description.trained, None
            self.description = description
        return self

    def _build_model(self, architecture: dict[str, Any]) -> SpanModel:
        """Build on the device of the thread that created the component, whichever calls."""

        def build_with_ops() -> SpanModel:
            set_current_ops(self._ops)
            return storage.build_model(architecture)

        return Context().run(build_with_ops)

    def _ensure_weights_loaded(self) -> storage.Description:
        if self.description is None and self.weights is not None:
            with _LOADING_LOCK:
                if self.description is None:
                    self.from_disk(pretrained.get_bundled_directory(self.weights), exclude=["cfg"])
        if self.description is None:
            raise TbsaError(
                f"'{self.name}' has no weights. Initialise and train it, load a saved pipeline, "
                f"or set `weights` to one of {pretrained.BUNDLED}."
            )
        return self.description

    def _require_trained_weights(self, docs: Sequence[Doc | str]) -> storage.Description:
        description = self._ensure_weights_loaded()
        if not description.trained:
            raise TbsaError(f"'{self.name}' has been initialised but not trained.")
        # A sourced component meets its new pipeline's language only through the Docs.
        if docs and isinstance(docs[0], Doc) and docs[0].vocab is not self.vocab:
            check_language(description.languages, docs[0].lang_)
        return description

    def _add_rehearsal(
        self, tables: list[gold.SpanTables], docs: Sequence[Doc]
    ) -> list[gold.SpanTables]:
        """Let the starting weights label each kind that a labelled Doc lacks, to keep its head."""
        kinds = self.model.settings.kinds
        if len(kinds) == 1 or not self._is_pretrained or self.model.encoder.layers:
            return tables
        if self._starting_model is None:
            self._starting_model = self._build_model(self._ensure_weights_loaded().architecture)
            storage.load_weights(self._starting_model, storage.save_weights(self.model), self.name)
        if all(len(doc_tables) in (0, len(kinds)) for doc_tables in tables):
            return tables
        predicted = prediction.predict_soft_labels(
            self._starting_model,
            self._starting_model.read_words(docs),
            min_probability=_MIN_REHEARSED_PROBABILITY,
            fast=True,
        )
        return [own and soft | own for own, soft in zip(tables, predicted, strict=True)]

    def _get_given_offsets(self, doc: Doc, given: str) -> list[Offsets]:
        if given != "ents" and given not in doc.spans:
            raise TbsaError(
                f"`given` is {given!r}, but the Doc's span keys are {list(doc.spans)}. "
                f"Put the component that sets those spans before '{self.name}'."
            )
        spans: Iterable[Span] = doc.ents if given == "ents" else doc.spans[given]
        return [(span.start_char, span.end_char) for span in spans]


def check_language(languages: Sequence[str], pipeline_language: str) -> None:
    """Raise an error unless weights for `languages` fit a pipeline of `pipeline_language`."""
    is_multilingual = pipeline_language in ("xx", "mul") and len(languages) > 1
    if pipeline_language and not (is_multilingual or pipeline_language in languages):
        raise TbsaError(
            f"These span_tbsa weights are for {', '.join(map(repr, languages))}, and the "
            f"pipeline's language is {pipeline_language!r}. Use weights for that language, or "
            "train a model for it with `weights` set to None."
        )


def _get_all_spans(doc: Doc) -> list[Span]:
    return [*doc.ents, *(span for group in doc.spans.values() for span in group)]
