"""The references, controls, vendors, teams and sites that a text names.

Recall reads every result this way, so each pattern opens with a literal, which is quick to find,
and looks behind it only where it matched.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from sentinel.text.identifiers import record_ids_in
from sentinel.text.scripts import HANGUL, UNSPACED_LETTERS
from sentinel.text.words import STOP_WORDS

MOST_ENTITIES = 30
_KINDS = (
    "vendor|supplier|provider|third party|business associate|(?:name of )?covered entity|"
    "team|department|business unit|assignment group|site|office|facility|control|reference|ref"
)
_TAG = re.compile(rf"(?:{_KINDS}): ?(\S.*)", re.IGNORECASE)
_FIELD = re.compile(
    r"\n(?=[^\n:]{3,45}+:)"
    rf"(?:[-*] )?\**(?:(?:affected|owning|owner|related|responsible) )?(?:{_KINDS})s?"
    r"(?: name| id)?\**:\** +([^\n]{1,200})",
    re.IGNORECASE,
)
_NEXT_FIELD = re.compile(r"\. (?=[A-Z][\w ]{1,30}+: )")
_LIST_BREAK = re.compile(r"; |, (?=[A-Z]+-\d)")
_ABBREVIATED = re.compile(r"(?:\b(?:Inc|Ltd|Co|Corp)|\.\w)\.$")
_NO_VALUE = frozenset(["none", "n/a", "na", "unknown", "tbd", "yes", "no", "-", ""])
_MOST_NAME_WORDS = 10

_NAME = r"[A-ZÀ-Þ][\w&-]*+(?: [A-ZÀ-Þ][\w&-]*+){0,3}"
_AFTER_ITS_KIND = {kind: re.compile(rf"{kind},? ({_NAME})") for kind in ("endor", "upplier")}
_BEFORE_ITS_KIND = {
    kind: re.compile(rf"{kind}\b(?<= {kind})") for kind in ("team", "site", "office")
}
# What follows "Vendor" in a heading is seldom a vendor.
_TOPICS = STOP_WORDS | frozenset(
    """
    access agreement assessment contract contracts data due id list management name onboarding
    policy questionnaire review reviews risk risks security selection
    """.split()  # noqa: SIM905
)
_NAME_AT_THE_END = re.compile(rf"\b(?:[Tt]he|[Oo]ur|at|in|by|to|from) ({_NAME}) \Z")
_LONGEST_NAME = 50

_SEPARATORS = r"[\s_/\u2010-\u2013-]+"
_SPACED_LETTER = rf"[^\W_{UNSPACED_LETTERS}{HANGUL}]"


def entities_in(text: str, tags: Iterable[str] = ()) -> list[str]:
    """The entities that a text and its tags name, each once. The text's spelling is preferred."""
    text = f"\n{text}"
    tagged = [tag[1] for tag in map(_TAG.fullmatch, tags) if tag]
    spellings: dict[str, str] = {}
    codes = islice(record_ids_in(text), MOST_ENTITIES)
    for name in (*_labelled(text), *codes, *_named(text), *tagged):
        spellings.setdefault(name.casefold(), name)
    keys = dict.fromkeys([*map(str.casefold, tagged), *spellings])
    return [spellings[key] for key in keys][:MOST_ENTITIES]


def _labelled(text: str) -> Iterator[str]:
    for field in _FIELD.findall(_NEXT_FIELD.sub(".\n", text)):
        for value in _LIST_BREAK.split(field):
            name = value.strip()
            name = name if _ABBREVIATED.search(name) else name.removesuffix(".")
            if name.casefold() not in _NO_VALUE and name.count(" ") < _MOST_NAME_WORDS:
                yield name


def _named(text: str) -> Iterator[str]:
    for kind, pattern in _AFTER_ITS_KIND.items():
        names = pattern.findall(text) if kind in text else ()
        yield from (name for name in names if name.split()[0].casefold() not in _TOPICS)
    for kind, pattern in _BEFORE_ITS_KIND.items():
        for found in pattern.finditer(text) if kind in text else ():
            at = found.start()
            if name := _NAME_AT_THE_END.search(text, max(at - _LONGEST_NAME, 0), at):
                yield name[1]


def name_parts(name: str) -> list[str]:
    return [part for part in re.split(_SEPARATORS, name) if part]


def mention_of(name: str) -> re.Pattern[str]:
    """Finds the name as whole words, in any case and with any separator: AC-2, but not AC-20."""
    parts = name_parts(name)
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, parts[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, parts[-1][-1]) else ""
    if parts[-1][-1].isdigit():
        after += r"(?![-.]\d)"
    return re.compile(before + _SEPARATORS.join(map(re.escape, parts)) + after, re.IGNORECASE)
