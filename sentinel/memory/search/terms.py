"""The words and identifiers of a text, as the 32-bit hashes that BM25 counts."""

import re
from collections import Counter
from zlib import crc32

from sentinel.text.normalise import normalise
from sentinel.text.words import content_stems

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces don't mark their words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f]+"
)
_JOINED = re.compile(r"[a-z0-9]+(?:[._:-]+[a-z0-9]+|\([a-z0-9]+\))*")
_DIGIT = re.compile(r"\d")
_SHORTEST_IDENTIFIER = 4


def term_counts(text: str) -> Counter[int]:
    """Stems, character pairs of unspaced scripts, and whole identifiers."""
    text = normalise(text)
    terms = content_stems(_UNSPACED.sub(" ", text))
    for run in _UNSPACED.findall(text):
        terms += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    terms += [name for name in identifiers(text) if not name.isalnum()]
    return Counter(map(term_hash, terms))


def identifiers(normalised: str) -> list[str]:
    """Names such as `cs24-021`, `ac-2(3)` and `2.9.10`."""
    return [
        name
        for name in _JOINED.findall(normalised)
        if len(name) >= _SHORTEST_IDENTIFIER and _DIGIT.search(name)
    ]


def own_id_term(memory_id: str) -> int:
    return term_hash(f"id {memory_id.lower()}")


def term_hash(term: str) -> int:
    return crc32(term.encode(errors="surrogatepass"))
