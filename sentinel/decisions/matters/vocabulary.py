"""Which words of a question mean the same, and how much each says about the matter."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple, cast

from sentinel.text.words import stem

Part = Literal[
    "filler", "negation", "light verb", "light adjective", "light noun", "action", "subject"
]


class Sense(NamedTuple):
    """A word may have several `meanings`. `key` is shared by all that any such word links."""

    part: Part
    key: str
    meanings: tuple[str, ...] = ()


@lru_cache(maxsize=20_000)
def root_of(word: str) -> str:
    return stem([word.replace("isation", "ization")])[0]


def _lines() -> Iterator[tuple[Part, list[str]]]:
    part: Part = "filler"
    for line in files(__package__).joinpath("vocabulary.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            part = cast("Part", line[1 : line.index("]")])
        elif line and not line.startswith("#"):
            yield part, line.split()


def _read() -> tuple[dict[str, Sense], dict[tuple[str, ...], Sense]]:
    meanings: defaultdict[tuple[Part, str], list[str]] = defaultdict(list)
    for part, entries in _lines():
        for entry in entries:
            meanings[part, entry].append(entries[0])
    families: dict[str, set[str]] = {}
    for names in meanings.values():
        family = set(names).union(*(families.get(name, ()) for name in names))
        families |= dict.fromkeys(family, family)
    spelled: dict[str, Sense] = {}
    inflected: dict[tuple[str, ...], Sense] = {}
    for (part, entry), names in meanings.items():
        sense = Sense(part, min(families[names[0]]).lstrip("="), tuple(names))
        spelled[entry.lstrip("=")] = sense
        if not entry.startswith("="):
            inflected.setdefault(tuple(map(root_of, entry.split("_"))), sense)
    return spelled, inflected


_SPELLED, _INFLECTED = _read()
LONGEST_PHRASE = max(map(len, _INFLECTED))
PHRASE_OPENERS = frozenset(roots[0] for roots in _INFLECTED if len(roots) > 1)


def sense_of(*words: str) -> Sense | None:
    """`words` are in lower case."""
    return _SPELLED.get("_".join(words)) or _INFLECTED.get(tuple(map(root_of, words)))
