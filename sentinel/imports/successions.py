"""Which document supersedes which, from what they say of each other."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from sentinel.imports.documents import RECORD_NUMBER

_CLAIM = re.compile(
    r"\b(?:(super[sc]eded|replaced)[-_*: ]{1,4}by|super[sc]edes|replaces)\b(.{1,500})",
    re.IGNORECASE,
)
_PARTLY = re.compile(
    r"\b(?:part(?:ly|ial|ially|s)?|not|some|sections?|will|to be|may|would)\b", re.IGNORECASE
)
_LINK = re.compile(
    r"\[[^\[\]]*\]\(<?([^()#<>]*)[^()]*\)|([^\s\[\]()]{1,200}\.(?:md|markdown|txt))\b"
)
_NUMBER = re.compile(
    r"(?:\badr[-_ #]{0,2}|^[\W_]*|(?:,|\band) #?)(\d{1,5})\b(?![-/.]\d)", re.IGNORECASE
)
_NOT_IN_FORCE = re.compile(r"\W*(?:proposed|draft|pending|rejected|withdrawn)", re.IGNORECASE)


def find_successors(claims: dict[Path, tuple[str, str]]) -> dict[Path, Path]:
    """Each superseded document's one successor, given every document's status and claims."""
    finder = _Finder(list(claims))
    successors: dict[Path, Path] = {}
    # What a record says of itself comes before what another says of it.
    for is_own_word in (True, False):
        for path, (status, text) in claims.items():
            for is_superseded, other in finder.claims_in(path, text):
                older, newer = (path, other) if is_superseded else (other, path)
                if is_superseded != is_own_word or older in successors:
                    continue
                if not is_own_word and (
                    _NOT_IN_FORCE.match(status) or _is_partly_superseded(claims[older][0])
                ):
                    continue
                if older not in _line_from(newer, successors):
                    successors[older] = newer
    return successors


def _is_partly_superseded(status: str) -> bool:
    return "supersede" in status.lower() and bool(_PARTLY.search(_LINK.sub("", status)))


def _line_from(path: Path, successors: dict[Path, Path]) -> Iterator[Path]:
    yield path
    while path in successors:
        yield (path := successors[path])


class _Finder:
    def __init__(self, paths: list[Path]) -> None:
        self._by_place = {path.resolve(): path for path in paths}
        self._by_name: dict[tuple[Path, str | int], list[Path]] = defaultdict(list)
        for path in paths:
            self._by_name[path.parent, path.name].append(path)
            if number := RECORD_NUMBER.match(path.stem):
                self._by_name[path.parent, int(number[1])].append(path)

    def claims_in(self, path: Path, text: str) -> Iterator[tuple[bool, Path]]:
        """Whether `path` is the superseded one, and the other document, for each full claim."""
        for line in re.sub(r"(?<=by)\n+|(?<=by:)\n+", " ", text).split("\n"):
            if (claim := _CLAIM.search(line)) and not _PARTLY.search(_LINK.sub("", line[:1000])):
                for other in self._named_in(path.parent, claim[2]):
                    yield bool(claim[1]), other

    def _named_in(self, folder: Path, words: str) -> list[Path]:
        links = [
            unquote(link or name).strip().replace("\0", "") for link, name in _LINK.findall(words)
        ]
        linked = [self._by_place.get((folder / link[:250]).resolve()) for link in links]
        if found := [path for path in linked if path]:
            return found
        names: list[str | int] = [
            *(Path(link).name for link in links),
            *map(int, _NUMBER.findall(words)),
        ]
        matches = (self._by_name.get((folder, name), []) for name in names)
        return [paths[0] for paths in matches if len(paths) == 1]
