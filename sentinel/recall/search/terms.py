"""The words and identifiers of a text, as the 32-bit hashes that BM25 counts."""

import re
from collections import Counter
from zlib import crc32

from sentinel.text.dates import MONTHS
from sentinel.text.identifiers import compounds_in, is_identifier
from sentinel.text.normalise import normalise
from sentinel.text.words import content_stems

# Capitalised in the middle of a sentence, or with a capital inside it.
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w{2,}+|\b[A-Za-z][a-z]*+[A-Z]\w++")
_DIGIT = re.compile(r"\d")


def term_counts(text: str) -> Counter[int]:
    """Stems, character pairs of unspaced scripts, and whole compounds such as `2.9.10`."""
    terms = content_stems(text)
    if _DIGIT.search(text):
        terms += [word for word in _compounds(text) if not word.isalnum() and _DIGIT.search(word)]
    return Counter(map(crc32, map(str.encode, terms)))


def identifier_terms(text: str) -> set[int]:
    """Those of a text's terms that name one thing, such as `CS24-021`."""
    return {crc32(word.encode()) for word in _compounds(text) if is_identifier(word)}


def name_terms(text: str) -> set[int]:
    """Those of a text's terms that are written as proper names, such as a vendor's."""
    names = (name for name in _NAME.findall(text) if not _is_a_calendar_word(name.lower()))
    return {crc32(stem.encode()) for stem in content_stems(" ".join(names))}


def own_id_term(memory_id: str) -> int:
    return crc32(f"id {memory_id.lower()}".encode(errors="replace"))


def named_id_terms(text: str) -> set[int]:
    """The `own_id_term` of each memory that this text could be naming."""
    words = [word for word in _compounds(text) if is_identifier(word) or _is_slug(word)]
    return set(map(own_id_term, [normalise(text), *(word.lstrip("#") for word in words)]))


def _compounds(text: str) -> list[str]:
    return compounds_in(text.lower() if text.isascii() else normalise(text))


def _is_a_calendar_word(word: str) -> bool:
    return word in MONTHS or word.endswith(("day", "days"))


def _is_slug(word: str) -> bool:
    return not word.replace(".", "").isalnum()
