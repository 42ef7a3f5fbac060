"""The words and identifiers of a text, as the 32-bit hashes that BM25 counts."""

import re
from collections import Counter
from itertools import filterfalse
from zlib import crc32

from sentinel.text.normalise import normalise
from sentinel.text.scripts import HANGUL, UNSPACED_LETTERS
from sentinel.text.words import content_stems

UNSPACED = re.compile(f"[{UNSPACED_LETTERS}{HANGUL}]+")
_CHINESE_STOP_WORDS = re.compile("我[们們]|是否|[应應][该該]|可以|能否|什[么麼]|如何|[的了吗嗎呢]")
_HYPHEN = re.compile("[\u2010-\u2013\u2212]")
_JOINED = re.compile(r"[a-z0-9]++(?:[._:-]++[a-z0-9]++|\([a-z0-9]++\))*+")
_NUMBERED = re.compile(r"#(\d+)")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[a-z]")
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w+")
_CALENDAR_WORD = re.compile(
    r"\w+days?|(?:Jan|Febr)uary|March|April|May|June|July|August|\w+[mo]ber|Christmas"
)
_SHORTEST_NAME = 4
# A shorter number is more likely an amount or a year than a reference.
_SHORTEST_NUMERIC_NAME = 6


def term_counts(text: str) -> Counter[int]:
    """Stems, character pairs of unspaced scripts, and whole compounds such as `2.9.10`."""
    text = normalise(text)
    terms = content_stems(UNSPACED.sub(" ", text))
    for run in UNSPACED.findall(_CHINESE_STOP_WORDS.sub(" ", text)):
        terms += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    terms += [word for word in _compounds(text) if not word.isalnum() and _DIGIT.search(word)]
    return Counter(map(_hash, terms))


def identifier_terms(text: str) -> set[int]:
    """Those of a text's terms that name one thing, such as `CS24-021`."""
    return {
        _hash(word)
        for word in _compounds(normalise(text))
        if len(word) >= _SHORTEST_NAME and _is_code(word)
    }


def name_terms(text: str) -> set[int]:
    """Those of a text's terms that are written as proper names, such as a vendor's."""
    names = (name for name in _CAPITALISED.findall(text) if not _CALENDAR_WORD.fullmatch(name))
    return set(map(_hash, content_stems(" ".join(names))))


def own_id_term(memory_id: str) -> int:
    return _hash(f"id {memory_id.lower()}")


def named_id_terms(text: str) -> set[int]:
    """The `own_id_term` of each memory that this text could be naming."""
    text = normalise(text)
    words = [word for word in _compounds(text) if _is_code(word) or _is_slug(word)]
    return set(map(own_id_term, [text, *words, *_NUMBERED.findall(text)]))


def _compounds(text: str) -> list[str]:
    mixed = " ".join(filterfalse(str.isalpha, text.split()))
    return list(filterfalse(str.isalpha, _JOINED.findall(_HYPHEN.sub("-", mixed))))


def _is_code(word: str) -> bool:
    if word.isdigit():
        return len(word) >= _SHORTEST_NUMERIC_NAME
    return bool(_DIGIT.search(word) and _LETTER.search(word))


def _is_slug(word: str) -> bool:
    return not word.replace(".", "").isalnum()


def _hash(term: str) -> int:
    return crc32(term.encode())
