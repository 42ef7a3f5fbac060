"""Values and column names, as people and exports write them."""

import re
import unicodedata
from functools import lru_cache

LETTER = re.compile(r"[^\W\d_]")
TICKET_KEY = re.compile(r"[A-Za-z]{1,10}[-_]?\d{1,12}")
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]{0,30}m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n?|[\x0b\x0c]|_x000D_\n?")
_EMPTY_MARKS = frozenset({r"\N", "NULL", "null"})
_GUARDED_FORMULAS = ("'=", "'+", "'-", "'@")
_CUSTOM_FIELD = re.compile(r"custom field \((.+)\)", re.IGNORECASE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NAME_WORD = re.compile(r"[^\W_]+|#")
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d{1,20})?")
_LONGEST_NAME = 200


def clean_text(text: str) -> str:
    """Text with plain line ends and spaces, and no control characters."""
    if not (text.isascii() and text.isprintable()) or "_x000D_" in text:
        text = _LINE_END.sub("\n", _UNPRINTABLE.sub("", text))
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
    return text.strip()


def clean_cell(text: str) -> str:
    text = clean_text(text)
    if text in _EMPTY_MARKS:
        return ""
    return text[1:] if text.startswith(_GUARDED_FORMULAS) else text


def number_in(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def label_of(heading: str) -> str:
    """A column's name as it reads in a sentence, without instructions for filling it in."""
    heading = unicodedata.normalize("NFKC", heading)
    if len(heading.split()) > 5 and "\n" in heading:
        first, second, *_ = heading.split("\n")
        heading = first if len(first.split()) > 1 else f"{first} {second}"
    if custom := _CUSTOM_FIELD.fullmatch(heading):
        heading = custom[1]
    if " " not in heading:
        heading = _CAMEL_HUMP.sub(" ", heading)
    label = " ".join(heading.replace("_", " ").split()).rstrip(":* ")
    return label[:1].upper() + label[1:]


def name_of(heading: str) -> str:
    """A column's name for matching: lower-case words without accents, units or asides."""
    return _name_of(heading[:_LONGEST_NAME])


@lru_cache(maxsize=1024)
def _name_of(heading: str) -> str:
    label = _ASIDE.sub(" ", label_of(heading)).casefold()
    plain = "".join(c for c in unicodedata.normalize("NFKD", label) if not unicodedata.combining(c))
    return " ".join(_NAME_WORD.findall(plain))


def sentence(label: str, value: str) -> str:
    """A labelled value as a sentence: `Owner: IT.`"""
    text = f"{label}: {value}" if label else value
    is_closed = text.endswith((".", "!", "?", "。")) or "://" in text.rsplit(None, 1)[-1]
    return text if is_closed or "\n" in text else f"{text}."
