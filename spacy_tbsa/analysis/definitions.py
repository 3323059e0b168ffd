"""The format of the topics file and the aliases file: lines of `name: phrase, phrase`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import TbsaError
from ..tables import TextFile
from .targets import normalize_phrase

type Definitions = dict[str, list[str]]
type DefinitionSource = Mapping[str, str | Iterable[str]] | str | Path

OVERALL_TOPIC = "overall"
OTHER_TOPIC = "other"
RESERVED_TOPICS = (OVERALL_TOPIC, OTHER_TOPIC)

_HEADER = f"""\
# One topic a line: its name, a colon, then example words. A finding goes to the topic that
# lists its words, or else to the one with the most similar examples.
# Rename a topic, merge lines or add your own, then pass this file to `report --topics`.
#
# "{OVERALL_TOPIC}" lists names of the product as a whole: opinions on those go by what they say.
# "{OTHER_TOPIC}" takes what fits no topic. Delete that line to have new topics found instead.
"""


def load_definitions(source: DefinitionSource | None) -> Definitions:
    """Return the normalised phrases of each name in `source`, which is a file or a mapping."""
    if isinstance(source, str | Path):
        entries: Iterable[tuple[str, str | Iterable[str]]] = _read_entries(Path(source))
    elif source is None or isinstance(source, Mapping):
        entries = (source or {}).items()
    else:
        raise TbsaError(f"Topics and aliases must be a path or a mapping, not {source!r}.")
    definitions: Definitions = {}
    spellings = {name: name for name in RESERVED_TOPICS}
    for name, listed in entries:
        phrases = [listed] if isinstance(listed, str) else list(listed)
        if not all(isinstance(text, str) and text.strip() for text in [name, *phrases]):
            raise TbsaError(f"A name and its phrases must be text, not {name!r}: {listed!r}.")
        name = spellings.setdefault(name.strip().casefold(), name.strip())
        definitions.setdefault(name, []).extend(map(normalize_phrase, phrases))
    return definitions


def index_definitions(definitions: Definitions) -> dict[str, str]:
    """Map each phrase in `definitions` to its name. A name that no line lists maps to itself."""
    names: dict[str, str] = {}
    for name, phrases in definitions.items():
        for phrase in phrases:
            if names.setdefault(phrase, name) != name:
                raise TbsaError(f"{phrase!r} is under {names[phrase]!r} and {name!r}. Keep one.")
    return {normalize_phrase(name): name for name in definitions} | names


def format_definitions(definitions: Definitions) -> str:
    """Return the text of a topics file that holds `definitions`."""
    lines = (
        f"{_quote_name(name)}: {', '.join(phrases)}".rstrip()
        for name, phrases in definitions.items()
    )
    return "\n".join([_HEADER, *lines, ""])


def _quote_name(name: str) -> str:
    return f'"{name}"' if re.search("^#|[:：]", name) else name


def _read_entries(path: Path) -> Iterable[tuple[str, list[str]]]:
    if not path.is_file():
        raise TbsaError(f"There is no file {path}.")
    file = TextFile(path)
    for number, line in enumerate(file.read_lines(), 1):
        if file.create_row([line]).problem:
            raise TbsaError(f"{path}, line {number}: not valid text. Save the file as UTF-8.")
        if not (line := line.strip()) or line.startswith("#"):
            continue
        if not (match := re.fullmatch(r'(?:"([^"]+)"|([^:：]+))[:：](.*)', line)):
            raise TbsaError(f"{path}, line {number}: expected 'name: word, word', not {line!r}.")
        phrases = re.split(r"[,;\t，、]", re.sub(r"\s# .*", "", match[3]))
        yield match[1] or match[2], [phrase for phrase in phrases if phrase.strip()]
