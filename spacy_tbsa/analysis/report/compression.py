"""Compressing the page's data, in formats that `data.js` reads with the browser's own zlib."""

import base64
import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike


def compress_text(text: str) -> str:
    """Return `text` deflated, in base64."""
    return base64.b64encode(zlib.compress(text.encode())).decode()


def compress_integers(values: ArrayLike) -> list[str]:
    """Return 32-bit `values` as varints, with one deflated base64 string per byte position.

    The first string holds the low seven bits of every value, the second the next seven bits of
    those that have more, and so on. Each position then gets its own Huffman code. A negative
    value takes five bytes.
    """
    remaining = np.asarray(values).astype(np.uint32)
    planes: list[str] = []
    while len(remaining) or not planes:
        has_more = remaining > 127
        plane = (remaining & 127).astype(np.uint8) | (has_more.view(np.uint8) << 7)
        compressor = zlib.compressobj(strategy=zlib.Z_RLE, memLevel=9)
        deflated = compressor.compress(plane.tobytes()) + compressor.flush()
        planes.append(base64.b64encode(deflated).decode())
        remaining = remaining[has_more] >> 7
    return planes


def compress_sentences(sentences: pd.Series) -> tuple[str, dict[str, list[str]]]:
    """Return the space-separated vocabulary of `sentences`, and their words' `ids` and `counts`.

    This is a quarter smaller than the deflated text, and the page searches it without decoding.
    """
    text = pa.table({"text": sentences})["text"].cast(pa.large_string()).combine_chunks()
    word_lists = pc.split_pattern(text, " ")
    encoded = word_lists.flatten().dictionary_encode()
    codes = encoded.indices.to_numpy()
    frequencies = np.bincount(codes)
    # Equally frequent words are in alphabetical order, so that they share prefixes.
    alphabetical = pc.sort_indices(encoded.dictionary).to_numpy().astype(np.int64)
    order = alphabetical[np.argsort(-frequencies[alphabetical], kind="stable")]
    ids = np.argsort(order).astype(np.uint32)[codes]
    return compress_text(" ".join(encoded.dictionary.take(order).to_pylist())), {
        "ids": compress_integers(ids),
        "counts": compress_integers(pc.list_value_length(word_lists)),
    }
