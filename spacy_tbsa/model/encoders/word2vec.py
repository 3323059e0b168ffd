"""Reading word2vec files, binary or text."""

from pathlib import Path

import numpy as np

from ...errors import TbsaError


def read_word2vec(path: Path, width: int) -> dict[str, np.ndarray]:
    """Return the vectors in the file at `path` by lower-cased word. The first spelling wins.

    Raises:
        TbsaError: The file is not in word2vec's format, or its vectors are not `width` wide.
    """
    header, _, content = path.read_bytes().partition(b"\n")
    try:
        word_count, file_width = map(int, header.split())
        if file_width != width:
            raise TbsaError(f"{path} has vectors of width {file_width}, not {width}.")
        entries = _parse_text(content, width) or _parse_binary(content, width, word_count)
    except TbsaError:
        raise
    except ValueError as error:
        raise TbsaError(f"{path} is not a word2vec file in binary or text format.") from error
    if len(entries) != word_count:
        raise TbsaError(f"{path} declares {word_count} words and holds {len(entries)}.")
    vectors: dict[str, np.ndarray] = {}
    for word, vector in entries:
        vectors.setdefault(word.decode(errors="replace").lower(), vector)
    return vectors


def _parse_text(content: bytes, width: int) -> list[tuple[bytes, np.ndarray]]:
    """Empty if `content` is not text."""
    try:
        rows = (line.rstrip().rsplit(b" ", width) for line in content.split(b"\n") if line)
        return [(word, np.array(values, dtype=np.float32).reshape(width)) for word, *values in rows]
    except ValueError:
        return []


def _parse_binary(content: bytes, width: int, word_count: int) -> list[tuple[bytes, np.ndarray]]:
    entries, offset = [], 0
    for _ in range(word_count):
        end = content.index(b" ", offset)
        entries.append((content[offset:end].strip(), np.frombuffer(content, "<f4", width, end + 1)))
        offset = end + 1 + 4 * width
    return entries
