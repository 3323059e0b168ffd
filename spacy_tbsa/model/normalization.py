"""The view of a text that a model reads: without markup or URLs, and cut into words.

The view is as long as the text, so an offset into one is an offset into the other.
"""

import html
import unicodedata

import regex

# Pads a decoded entity to its written length. It is a noncharacter, so no text needs it.
FILLER = "\uffff"
UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ]")

_ENTITY = regex.compile(r"&(?:amp;){0,2}(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8}\d{0,2});")
_TAG = regex.compile(
    r"""<\uffff*+/?([a-zA-Z][a-zA-Z\d]{0,9}+)
        (?:[ ]++[\w-]++=(?:"[^"<>\n]*+"|'[^'<>\n]*+'|[^\s<>]++))*+[ ]*+/?>\uffff*+""",
    regex.VERBOSE,
)
_BLOCK_TAGS = frozenset({"br", "p", "div", "li", "ul", "ol", "tr", "hr", "h1", "h2", "h3", "h4"})
_URL = regex.compile(r"""(?:https?://|\bwww\.(?=\w))[!#-;=?-~\uffff]*[\w/=#\uffff]""", regex.ASCII)
_LETTER = r"[\p{L}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}ーｰ]"
WORD = regex.compile(
    rf"""(
        [a-zA-Z]++(?![^\x00-/:-\x7f])  # the common case, which the next two would also match
      | \d++(?:[.,:]\d++)++
      | {_LETTER}(?:\p{{Cf}}*+(?:{_LETTER}|[\p{{M}}\uffff]))*+
      | (?<=\p{{L}})['’]\uffff*+(?i:[stdmｓｔｄｍ]|re|ve|ll|ｒｅ|ｖｅ|ｌｌ)\b
      | \.++ | !++ | \?++ | -++
      | [\p{{Han}}々]++ | \p{{Hiragana}}[\p{{Hiragana}}ー]*+ | [\p{{Katakana}}ーｰﾞﾟ]++
      | [^\s\p{{M}}\p{{Cc}}\p{{Cf}}\p{{Cs}}\uffff][\p{{M}}\p{{Emoji_Modifier}}\uffff]*+
    )""",
    regex.VERBOSE | regex.VERSION1,
)
_INVISIBLE = regex.compile(r"[\p{Cf}\uffff\ufe0f]")
_REPEATED_LETTER = regex.compile(r"(\p{L})\1{2,}")
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def create_view(text: str) -> str:
    """Return `text` with its entities decoded, and its tags and URLs replaced by whitespace."""
    if "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
    if "<" in text:
        text = _TAG.sub(_blank_tag, text)
    if "://" in text or "www." in text:
        text = _URL.sub(lambda match: " " * len(match[0]), text)
    return text


def normalize_word(word: str) -> str:
    """Return one match of `WORD` as the model's tokenizer gets it, with any leading space."""
    word = unicodedata.normalize("NFKC", _INVISIBLE.sub("", word)).translate(STRAIGHT_QUOTES)
    first = word[0]
    if first.isalnum():
        word = _REPEATED_LETTER.sub(r"\1\1", word.lower() if word[1:].isupper() else word)
        return word if UNSPACED_SCRIPT.match(word) else f" {word}"
    if unicodedata.category(first) == "So":
        # Few vocabularies have emoji, and all have the words of their names.
        return f" {unicodedata.name(first, first).lower()}"
    if word.startswith(".."):
        return "..."
    return first if first in "!?-" else word.lower()


def _decode_entity(match: regex.Match[str]) -> str:
    decoded = html.unescape(f"&{match[1]};")
    if len(decoded) != 1:
        return match[0]
    return decoded.ljust(len(match[0]), " " if decoded.isspace() else FILLER)


def _blank_tag(match: regex.Match[str]) -> str:
    return ("\n" if match[1].lower() in _BLOCK_TAGS else " ").ljust(len(match[0]))
