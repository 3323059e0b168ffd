"""Decoding text files, and reading one text per line."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import TbsaError
from .base import ReadOptions, Row, Table, drop_trailing_blank_rows

UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The Windows code pages of the languages that the models read, and Excel's "CSV (Macintosh)".
CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1254", "cp932", "gb18030", "mac-roman")
SURROGATE = re.compile("[\ud800-\udfff]")
_SAMPLE_BYTES = 1 << 16
_MIN_CONFIDENCE = 0.1


class TextFile:
    """The text file `path`, in `encoding`, which is detected if it is None."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or _detect_encoding(path)
        try:
            is_utf8 = "é".encode(self.encoding, "replace") == "é".encode()
        except LookupError:
            raise TbsaError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
        self._codec = "utf-8-sig" if is_utf8 else self.encoding
        self.notes = []
        if encoding is None and self.encoding in CODE_PAGES:
            self.notes.append(f"Read as {self.encoding} (--encoding changes that).")

    def read_lines(self) -> Iterator[str]:
        """Yield each line with its line ending. An undecodable byte becomes a surrogate."""
        try:
            with self.path.open(encoding=self._codec, errors="surrogateescape", newline="") as file:
                yield from file
        except UnicodeError as error:
            raise TbsaError(f"{self.path} is not valid {self.encoding} text: {error}") from None

    def read_text(self) -> str:
        """Return the whole text. Raise `TbsaError` if a byte is undecodable."""
        text = "".join(self.read_lines())
        if match := SURROGATE.search(text):
            line_number = text.count("\n", 0, match.start()) + 1
            raise TbsaError(
                f"Line {line_number} of {self.path} is not {self.encoding}: it has the byte "
                f"{ord(match[0]) & 0xFF:#04x}. Pass the file's --encoding."
            )
        return text

    def create_row(self, cells: list[str], problem: str | None = None) -> Row:
        """Return a row of `cells` with `problem`, or marked if it holds undecodable bytes."""
        joined = "".join(cells)
        if joined.isascii() or not SURROGATE.search(joined):
            return Row(cells, problem)
        cells = [SURROGATE.sub("\ufffd", cell) for cell in cells]
        return Row(cells, f"unreadable: some bytes are not {self.encoding}")


def read_plain_text(path: Path, options: ReadOptions) -> Table:
    """Read each line of `path` as a row of the column `text`, in `options.encoding`."""
    file = TextFile(path, options.encoding)

    def stream_rows() -> Iterator[Row]:
        rows = (file.create_row([line.rstrip("\r\n")]) for line in file.read_lines())
        return drop_trailing_blank_rows(rows)

    return Table(["text"], stream_rows, file.notes)


def _detect_encoding(path: Path) -> str:
    sample = _read_sample(path)
    as_utf8 = sample.decode(errors="surrogateescape")
    invalid_count = len(SURROGATE.findall(as_utf8))
    valid_count = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - invalid_count
    # Text in another encoding is seldom valid UTF-8 by chance, so this is UTF-8 with damage.
    if valid_count >= invalid_count and b"\0" not in sample:
        return "utf-8"

    import chardet

    detected = chardet.detect(
        sample, include_encodings=UNICODE_ENCODINGS + CODE_PAGES, compat_names=False
    )
    # A few control characters make a short text look like an octet stream.
    if not detected["encoding"] and detected["mime_type"] != "application/octet-stream":
        raise TbsaError(f"{path} is not text but {detected['mime_type']}. Check its --format.")
    encoding = detected["encoding"] or "utf-8"
    if encoding == "cp1252" and 10 * valid_count > invalid_count:
        _check_same_text(path, sample, "utf-8", encoding)
    elif encoding in CODE_PAGES and detected["confidence"] < _MIN_CONFIDENCE:
        _check_same_text(path, sample, encoding, "cp1252")
        return "cp1252"
    return encoding


def _read_sample(path: Path) -> bytes:
    """Return the lines that are not ASCII, since the others fit every code page."""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(_SAMPLE_BYTES)):  # UTF-16, UTF-32 or not text
            return start
        file.seek(0)
        sample = bytearray()
        for line in file:
            if not line.isascii():
                sample += line
                if len(sample) >= _SAMPLE_BYTES:
                    break
    return bytes(sample)


def _check_same_text(path: Path, sample: bytes, first: str, second: str) -> None:
    for word in sample.split():
        readings = [word[:200].decode(encoding, "backslashreplace") for encoding in (first, second)]
        if readings[0] != readings[1]:
            raise TbsaError(
                f"The encoding of {path} is ambiguous: the bytes {word[:200]!r} are "
                f"{readings[0]!r} in {first} and {readings[1]!r} in {second}. Pass --encoding."
            )
