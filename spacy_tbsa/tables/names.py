"""Column names: looking them up, making them distinct, and recognising those of text columns."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from ..errors import TbsaError

_TEXT_NOUN = re.compile(
    r"(text|review|comment|feedback|body|content|message|sentence|tweet|verbatim"
    r"|texto|comentario|reseña|opinión|opiniones|texte|commentaire|avis"
    r"|bewertung(en)?|kommentare?|rezension(en)?|test[oi]|comment[oi]|recension[ei]"
    r"|comentário|avaliação|tekst|recensie|beoordeling|opinia|komentarz|treść"
    r"|текст|отзывы?|комментарий|yorum(lar)?|metin|समीक्षा|टिप्पणी"
    r"|评论|评价|评论内容|内容|レビュー|コメント|本文|口コミ)s?"
)
_QUALIFIER = re.compile(
    r"(customer|user|guest|client|product|app|full|raw|original|clean|free|open|your|additional)s?"
)
_METADATA_NOUN = re.compile(
    r"id|name|author|user|date|time|timestamp|rating|stars|city|country|address|location|url|source"
)
_OTHER_NOUN = re.compile(
    r"(title|headline|subject|summary|description|remark|note|detail|category|email|language|label"
    r"|kunde|datum|titel|cliente?|fecha|nombre|título|nom|titre|nome|titolo|naam|имя|дата|tarih)s?"
)
_NAME_SEPARATOR = re.compile(r"[\s_.:/()\-]+|(?<=[a-z])(?=[A-Z])")


def split_name(name: str) -> list[str]:
    """Return the words of the column name `name`, in lower case."""
    return [word.casefold() for word in _NAME_SEPARATOR.split(name) if word]


def ends_with_text_noun(name: str) -> bool:
    """Return whether the last word of `name` is a noun such as `review` or `text`."""
    return any(map(_TEXT_NOUN.fullmatch, split_name(name)[-1:]))


def is_text_column_name(text: str) -> bool:
    """Return whether `text` is certainly a name, as `Review text` is and `Good content` is not."""
    return ends_with_text_noun(text) and all(
        _TEXT_NOUN.fullmatch(word) or _QUALIFIER.fullmatch(word) for word in split_name(text)
    )


def is_metadata_name(name: str) -> bool:
    """Return whether the last word of `name` is a noun such as `id`, `date` or `author`."""
    words = split_name(name)
    return 0 < len(words) < 3 and bool(_METADATA_NOUN.fullmatch(words[-1]))


def is_column_name(text: str) -> bool:
    """Return whether `text` is certainly a name, as `Guest city` is and `Great location` is not."""
    words = split_name(text)
    if is_metadata_name(text) and (" " not in text or words[-1] in ("id", "name", "date", "url")):
        return True
    patterns = (_TEXT_NOUN, _QUALIFIER, _METADATA_NOUN, _OTHER_NOUN)
    is_adjective = len(words) == 1 and _QUALIFIER.fullmatch(words[0])
    return bool(words and not is_adjective) and all(
        any(pattern.fullmatch(word) for pattern in patterns) for word in words
    )


def find_column(columns: Sequence[str], name: str) -> int:
    """Return the index of `name` in `columns`, ignoring case unless there is an exact match."""
    if name in columns:
        return columns.index(name)
    folded = name.strip().casefold()
    matches = [index for index, column in enumerate(columns) if column.casefold() == folded]
    if len(matches) != 1:
        raise TbsaError(f"There is no column {name!r}. The columns are {list(columns)}.")
    return matches[0]


def deduplicate_names(names: Sequence[str], reserved: Iterable[str] = ()) -> list[str]:
    """Make `names` distinct: a second `note` is `note_2`, and a `reserved` `id` is `id_input`."""
    reserved = set(reserved)
    unavailable = reserved | set(names)
    seen = set(reserved)
    distinct = []
    for name in names:
        if name in seen:
            stem = f"{name}_input" if name in reserved else name
            candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            name = next(candidate for candidate in candidates if candidate not in unavailable)
            unavailable.add(name)
        seen.add(name)
        distinct.append(name)
    return distinct
