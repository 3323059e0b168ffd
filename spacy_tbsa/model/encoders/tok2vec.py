"""Any spaCy tok2vec as the token encoder, spacy-transformers' included."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from torch import Tensor, nn

from ...errors import TbsaError
from ..windows import Batch, Windows
from .base import Mode, PreparedEncoder, TokenEncoder

# Thinc's PyTorch shim, which spacy-transformers uses, toggles dropout around each prediction.
_TOK2VEC_LOCK = threading.Lock()


class Tok2VecEncoder(TokenEncoder):
    """An embedded tok2vec reads each window as a Doc; a listener needs the original Docs."""

    thread_safe = False

    def __init__(self, tok2vec: Model) -> None:
        super().__init__("span_tbsa_tok2vec", [tok2vec])

    @property
    def width(self) -> int:
        return self.shim.cfg["width"]

    def build_module(self, facts: dict[str, Any]) -> nn.Module:
        return nn.Dropout()

    def initialize_weights(self, docs: Sequence[Doc]) -> None:
        self.shim.create_module({"width": initialize_tok2vec(self.layers[0], docs)})

    def prepare_windows(self, windows: Windows, mode: Mode) -> PreparedEncoder:
        tok2vec, words, upstream_vectors = self.layers[0], windows.words, None
        if has_listener(tok2vec):
            if not (mode.training or any(map(_has_upstream_output, words.docs))):
                raise TbsaError(
                    "span_tbsa listens to a tok2vec or transformer component that has not run. "
                    "Enable that component, and keep it earlier in the pipeline."
                )
            upstream_vectors = _run_tok2vec(tok2vec, words.docs, mode.training)

        def encode_batch(batch: Batch) -> Tensor:
            if upstream_vectors is None or words.token_indices is None:
                vectors = _run_tok2vec(tok2vec, _create_window_docs(batch), mode.training).to(
                    self.device
                )
            else:
                indices = self.create_tensor(words.token_indices[batch.word_indices])
                vectors = upstream_vectors.to(self.device)[indices]
            return nn.functional.embedding(
                self.create_tensor(batch.layout), self.shim.get_module()(vectors)
            )

        return PreparedEncoder(np.ones(len(words), dtype=np.int64), encode_batch)


class FrozenVectors:
    """A tok2vec that is never trained, so that a training run can keep its outputs."""

    def __init__(self, tok2vec: Model) -> None:
        self.tok2vec = tok2vec
        self._directory: Path | None = None

    def start_caching(self, directory: str | None) -> None:
        if directory is not None:
            weights = hashlib.sha256(self.tok2vec.to_bytes()).hexdigest()
            self._directory = Path(directory, weights[:16])
            self._directory.mkdir(parents=True, exist_ok=True)

    def __call__(self, batch: Batch) -> Tensor:
        if self._directory is None:
            return _run_tok2vec(self.tok2vec, _create_window_docs(batch), training=False)
        docs = _create_window_docs(batch)
        names = [hashlib.sha256(doc.to_array("ORTH").tobytes()).hexdigest() for doc in docs]
        paths = [self._directory / f"{name}.npy" for name in names]
        missing = {path: doc for path, doc in zip(paths, docs, strict=True) if not path.exists()}
        if missing:
            computed = _run_tok2vec(self.tok2vec, list(missing.values()), training=False).cpu()
            parts = computed.split([*map(len, missing.values())])
            for path, vectors in zip(missing, parts, strict=True):
                temporary_path = path.with_suffix(".partial.npy")
                np.save(temporary_path, vectors.numpy())
                temporary_path.replace(path)
        cached = np.concatenate([np.load(path) for path in paths])
        return torch.from_numpy(cached)


def initialize_tok2vec(tok2vec: Model, docs: Sequence[Doc]) -> int:
    """Initialise `tok2vec` on `docs` and return its width, which not every tok2vec declares."""
    sample = [Doc(doc.vocab, words=[t.text for t in doc[:20]]) for doc in docs[:10] if len(doc)]
    tok2vec.initialize(X=sample)
    return tok2vec.predict(sample)[0].shape[1]


def has_listener(tok2vec: Model) -> bool:
    """Return whether `tok2vec` takes its vectors from another pipeline component."""
    return any(hasattr(node, "upstream_name") for node in tok2vec.walk())


def _has_upstream_output(doc: Doc) -> bool:
    return bool(doc.tensor.size) or getattr(doc._, "trf_data", None) is not None


def _create_window_docs(batch: Batch) -> list[Doc]:
    words, docs = batch.windows.words, []
    for start, end in zip(batch.start, batch.start + batch.lengths, strict=True):
        # Whitespace tokens are gone, so any gap between two tokens becomes one space.
        spaces = (words.end[start : end - 1] < words.start[start + 1 : end]).tolist()
        docs.append(Doc(words.docs[0].vocab, words.forms[start:end], [*spaces, False]))
    return docs


def _run_tok2vec(tok2vec: Model, docs: Sequence[Doc], training: bool) -> Tensor:
    """The Docs' vectors end to end, as a tensor whose gradient flows back into the tok2vec."""
    backprop: Callable
    device_type = "cuda" if tok2vec.ops.name == "cupy" else "cpu"
    with _TOK2VEC_LOCK, torch.autocast(device_type, enabled=False):
        outputs, backprop = tok2vec(list(docs), is_train=training)
    vectors = xp2torch(tok2vec.ops.flatten(outputs), requires_grad=training)
    if training:
        lengths = [len(output) for output in outputs]

        def backpropagate_gradient(gradient: Tensor) -> None:
            backprop([torch2xp(part) for part in gradient.contiguous().split(lengths)])

        vectors.register_hook(backpropagate_gradient)
    return vectors
