"""Which document supersedes which, from what they say of each other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from urllib.parse import unquote

from sentinel.imports.ids import RECORD_NUMBER, family_of
from sentinel.imports.origins import StoredRecord
from sentinel.text.words import STOP_WORDS, WORD

_CLAIM = re.compile(
    r"\b(?:(super[sc]eded|replaced)[-_*: ]{1,4}by|super[sc]edes|replaces)\b(.{1,500})",
    re.IGNORECASE,
)
_PARTLY = re.compile(
    r"\b(?:part(?:ly|ial|ially|s)?|not|some|sections?|will|to be|may|would)\b", re.IGNORECASE
)
_LINK = re.compile(
    r"\[[^\[\]]*\]\(<?([^()#<>]*)[^()]*\)"
    r"|([^\s\[\]()]{1,200}\.(?:md|markdown|txt|pdf|docx|html))\b"
)
_NUMBER = re.compile(
    r"(?:\badr[-_ #]{0,2}|^[\W_]*|(?:,|\band) #?)(\d{1,5})\b(?![-/.]\d)", re.IGNORECASE
)
_NOT_IN_FORCE = re.compile(r"\W*(?:proposed|draft|pending|rejected|withdrawn)", re.IGNORECASE)
_LONGEST_TITLE_WORDS = 12


def makes_a_claim(claims: str) -> bool:
    return bool(_CLAIM.search(claims.replace("\n", " ")))


def find_successors(documents: Iterable[StoredRecord]) -> list[tuple[StoredRecord, StoredRecord]]:
    """Pair each document that is said to be superseded, and isn't yet, with its one successor."""
    by_id = {one.id: one for one in documents}
    finder = _Finder(by_id.values())
    successors = {one.id: one.superseded_by for one in by_id.values() if one.superseded_by}
    claims = [(one, *claim) for one in by_id.values() for claim in finder.claims_of(one)]
    pairs = []
    # What a record says of itself comes before what another says of it.
    for own, is_own_word, other in sorted(claims, key=lambda claim: not claim[1]):
        older, newer = (own, other) if is_own_word else (other, own)
        if not is_own_word and (
            _NOT_IN_FORCE.match(_status(own)) or is_partly_superseded(_status(older))
        ):
            continue
        if older.id not in successors and older.id not in _line_from(newer.id, successors):
            successors[older.id] = newer.id
            pairs.append((older, newer))
    return pairs


def is_partly_superseded(status: str) -> bool:
    return "supersede" in status.lower() and bool(_PARTLY.search(_LINK.sub("", status)))


def _status(document: StoredRecord) -> str:
    return document.origin.status if document.origin else ""


def _folders(document: StoredRecord) -> list[str]:
    return document.origin.folders if document.origin else []


def _line_from(memory_id: str, successors: dict[str, str]) -> Iterator[str]:
    yield memory_id
    while memory_id in successors:
        yield (memory_id := successors[memory_id])


class _Finder:
    """Looks documents up by their file's name, their record number and their title."""

    def __init__(self, documents: Iterable[StoredRecord]) -> None:
        self._by_name: dict[str | int, list[StoredRecord]] = defaultdict(list)
        for document in documents:
            file = PurePath(document.source or "")
            number = RECORD_NUMBER.match(file.stem)
            names: set[str | int] = {file.name, *([int(number[1])] if number else [])}
            if document.category == "policy":
                titles = map(family_of, (document.title or "", file.stem))
                names |= {title for title in titles if "-" in title}
            for name in names:
                self._by_name[name].append(document)

    def claims_of(self, document: StoredRecord) -> Iterator[tuple[bool, StoredRecord]]:
        """Yield whether `document` is the superseded one, and the other, for each full claim."""
        claims = document.origin.claims if document.origin else ""
        for line in re.sub(r"(?<=by)\n+|(?<=by:)\n+", " ", claims).split("\n"):
            if (claim := _CLAIM.search(line)) and not _PARTLY.search(_LINK.sub("", line[:1000])):
                for other in self._named_in(claim[2], document):
                    if claim[1] or _may_replace(document, other):
                        yield bool(claim[1]), other

    def _named_in(self, words: str, claimant: StoredRecord) -> list[StoredRecord]:
        links = [unquote(link or name).strip() for link, name in _LINK.findall(words)]
        files = [PurePath(link).name for link in links]
        for names in (files, self._titles_in(words), [*map(int, _NUMBER.findall(words))]):
            if found := [one for name in names if (one := self._only(name, claimant))]:
                return found
        return []

    def _only(self, name: str | int, claimant: StoredRecord) -> StoredRecord | None:
        """Return the one document of this name, looking first in the claimant's own folder."""
        own = _folders(claimant)
        namesakes = [
            one
            for one in self._by_name.get(name, ())
            if one is not claimant
            and one.superseded_by in (None, claimant.id)
            and claimant.imported_scopes[-1] in one.imported_scopes
        ]
        near = [one for one in namesakes if _folders(one)[-1:] == own[-1:]]
        if isinstance(name, int):
            # Every project numbers its records from 1.
            namesakes = [one for one in namesakes if not (own and _folders(one))]
            near, namesakes = (
                [one for one in some if one.category == claimant.category]
                for some in (near, namesakes)
            )
        elif claimant in self._by_name.get(name, ()):
            # By its own title, a document most often means the edition that it has replaced.
            is_first = claimant.version <= 1 and not claimant.supersedes
            near, namesakes = near if is_first else [], []
        found = near or namesakes
        return found[0] if len(found) == 1 else None

    def _titles_in(self, words: str) -> list[str]:
        """List the known titles that the words give whole: "Travel Policy" isn't in "Contractor
        Travel Policy"."""
        found = list(WORD.finditer(words))
        titles, start = [], 0
        while start < len(found):
            ends = range(min(start + _LONGEST_TITLE_WORDS, len(found)), start + 1, -1)
            names = (
                (end, family_of(words[found[start].start() : found[end - 1].end()])) for end in ends
            )
            end, title = next((one for one in names if one[1] in self._by_name), (start + 1, ""))
            if title and not (start and _leads_into(found[start - 1], found[start])):
                titles.append(title)
            start = end
        return titles


def _leads_into(word: re.Match[str], following: re.Match[str]) -> bool:
    """Whether a word is part of the name that goes on with the next."""
    is_name = word[0].isalpha() and word[0][0].isupper() and word[0].lower() not in STOP_WORDS
    return is_name and word.string[word.end() : following.start()] == " "


def _may_replace(newer: StoredRecord, older: StoredRecord) -> bool:
    """A policy can't claim one that came later. Versions of two policies don't compare."""
    dates = (newer.occurred_at, older.occurred_at)
    return not (older.category == "policy" and dates[0] and dates[1] and dates[0] < dates[1])
