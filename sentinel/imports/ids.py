"""Ids that stay the same from one export to the next, and differ between unrelated files.

Where the two aims conflict, a second memory is the lesser harm: nothing is overwritten on a guess.
"""

import hashlib
import re
from array import array
from datetime import date
from typing import NamedTuple

from sentinel.schemas.fields import Category
from sentinel.text.normalise import normalise
from sentinel.text.words import split_words

_COPY_MARK = re.compile(
    r" ?\(\d{1,3}\)$|^copy of |[-_ ]{1,3}(?:copy|kopie|copie)(?: \d{1,3})?$", re.I
)
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    "(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
YEAR = r"(?:19|20)\d\d"
VERSION_MARK = r"(?:v|version ?|rev ?)\d{1,3}(?:\.\d{1,3})*"
_EDITION_MARK = re.compile(
    r"(?<![a-z0-9])(?:"
    rf"{YEAR}[-_.]?\d\d[-_.]?\d\d"
    rf"(?:(?:[t_ -]| at )\d\d(?:[-_.:]?\d\d){{1,2}}(?:z|[-+]\d\d_?\d\d)?)?"
    rf"|\d\d?[-_.]\d\d?[-_.](?:{YEAR}|\d\d)|(?:\d\d?[-_ ]?)?{_MONTH}[-_ ]?(?:\d\d?,? )?{YEAR}"
    rf"|{YEAR}(?:[-_. ](?:\d\d|q[1-4]|{_MONTH}))?|q[1-4]|{_MONTH}|1\d{{9}}(?:\d{{3}})?"
    r"|fy[-_ ]?(?:20)?\d\d(?:[-_](?:20)?\d\d)?"
    rf"|{VERSION_MARK}|final|latest|updated|new|old"
    r")(?![a-z0-9])",
    re.IGNORECASE,
)
_UNSAFE = re.compile(r"[^A-Za-z0-9._()-]+")
_JIRA_KEY = re.compile(r"[A-Z][A-Z0-9_]{1,20}-\d{1,9}")
_TRACKER_KEY = re.compile(
    r"[A-Z]{2,8}\d{7}|[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_SELDOM_SHARED_KEY = re.compile(
    r"\d{6,}|[A-Za-z]{2,}[-_]?[1-9]\d{3,}|(?=.*[A-Za-z]\d+[A-Za-z])[A-Za-z0-9]{7,}|[PQ][A-Z0-9]{6,}"
)
_LONGEST_HEAD = 60
_KEYLESS_ID = re.compile(r"[^:]+?(\.[0-9a-f]{16}(?:\.[0-9a-f]{10})?)")
_ENDS_IN_A_DIGEST = re.compile(r"[^:]+\.[0-9a-f]{8,16}")
RECORD_NUMBER = re.compile(
    r"(?:adr[-_ ]?)?(\d{1,5})(?![-_.]\d\d[-_.]\d\d)(?:[-_. ]|$)", re.IGNORECASE
)
_KEYED_BY_NAME = ("policy", "decision")


def digest(*parts: str, length: int = 10) -> str:
    return hashlib.sha256("\x1f".join(map(normalise, parts)).encode()).hexdigest()[:length]


def slug(text: str) -> str:
    return _UNSAFE.sub("-", text)[:_LONGEST_HEAD].strip("-.")


def without_copy_mark(stem: str) -> str:
    while (shorter := _COPY_MARK.sub("", stem)) != stem and shorter:
        stem = shorter
    return stem


def family_of(stem: str) -> str:
    """What a file's editions have in common: `risks` for `Risks 2026-03-04 v2 (1)`."""
    name = _EDITION_MARK.sub(" ", without_copy_mark(stem[:255]))
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))


def named_id(source_name: str, key: str) -> str:
    """The id within a source that the user has named. Two names or keys never share one."""
    name, head = slug(source_name), slug(key)
    is_exact = (name, head) == (source_name, key)
    return f"{name}:{head}" if is_exact else f"{name[:30]}:{head}.{digest(source_name, key)}"


class DocumentIds(NamedTuple):
    """`new` is a new memory's id. It outlives erasure, so it spells no word of a name or title.

    `key` is what the document's editions share, and the id that earlier releases gave it. It may
    spell its file's name, so only its digest is stored.
    """

    new: str
    key: str


def document_ids(
    name: str, title: str, category: Category, day: date | None, source_name: str | None
) -> DocumentIds:
    """Derive a document's ids. Its folder plays no part, so it is one however it is reached."""
    if category == "policy":
        # A policy's editions are one memory; two post-mortems with one title are two.
        name, told_apart_by = family_of(name), family_of(title)
    else:
        is_numbered = RECORD_NUMBER.match(name) and len(split_words(name)) > 2
        told_apart_by = f"{'' if is_numbered else title} {day or ''}"
    if category in _KEYED_BY_NAME:
        key = f"{document_head(name)}.{digest(name, told_apart_by)}"
        number = RECORD_NUMBER.match(name) if category == "decision" else None
        new = _opaque_id(key, head=slug(name[: number.end(1)]) if number else "doc")
    else:
        key = new = _opaque_id(name, told_apart_by)
    return DocumentIds(*(named_id(source_name, one) if source_name else one for one in (new, key)))


def _opaque_id(*parts: str, head: str = "doc") -> str:
    return f"{head}.{digest(*parts, length=20)}"


def document_head(name: str) -> str:
    """Return the readable part of a document's key."""
    return slug(name)[:45] or "document"


def head_of(memory_id: str) -> str:
    """Return the readable part of an id from an earlier release, without any source name."""
    return re.sub(r"(?:\.[0-9a-f]{8,10})+$", "", memory_id.rpartition(":")[2])


def without_register_name(row_id: str) -> str:
    """Make the id of a row with no key opaque. It begins with its file's name."""
    keyless = _KEYLESS_ID.fullmatch(row_id)
    return f"row{keyless[1]}" if keyless else row_id


def without_document_name(memory_id: str) -> str:
    """Make a `named_id` opaque, unless its key is a tracker's. Any other may be a file's name."""
    source_name, _, key = memory_id.partition(":")
    is_a_number = _JIRA_KEY.fullmatch(key) or _TRACKER_KEY.fullmatch(key)
    # In hex, since keys that differ only in case are two documents.
    return memory_id if is_a_number else f"{source_name}:{_opaque_id(memory_id.encode().hex())}"


def is_derived(row_id: str) -> bool:
    """Whether an id was worked out from a row, and not given by a tracker or a source name."""
    return bool(_ENDS_IN_A_DIGEST.fullmatch(row_id))


class RowFacts(NamedTuple):
    """`began` is the day that the row's subject arose, which edits leave alone; else empty."""

    key: str
    title: str
    began: str
    when: str


class RowIds:
    """Ids for one table. Show it every row with `count`, then ask with `ids_of`."""

    def __init__(
        self, register: str, key_column: str, title_column: str, source_name: str | None
    ) -> None:
        self._register = source_name or register
        self._layout = f"{key_column}/{title_column}"
        self._key_column = key_column
        self._source_name = source_name
        self._seen = array("q")
        self._repeated: frozenset[int] = frozenset()

    def count(self, row: RowFacts) -> None:
        self._seen.extend(self._marks(row))

    def finish_counting(self) -> None:
        import numpy

        marks = numpy.frombuffer(self._seen, dtype=numpy.int64)
        marks.sort()
        self._repeated = frozenset(numpy.unique(marks[1:][marks[1:] == marks[:-1]]).tolist())
        self._seen = array("q")

    def ids_of(self, row: RowFacts, text: str) -> tuple[str, str | None]:
        """The row's id, and its short id if it has one. Neither depends on the order of rows."""
        usual, short = self._usual_ids(row)
        same_name, same_in_full = (mark in self._repeated for mark in self._marks(row))
        if not same_name:
            return usual, short
        # In hex, since rows that differ only in case or spacing must get different ids too.
        told_apart_by = (text.encode().hex(),) if same_in_full else (row.title, row.when)
        return f"{usual}.{digest(*told_apart_by)}", None

    def _usual_ids(self, row: RowFacts) -> tuple[str, str | None]:
        key = row.key
        if not key:
            head = slug(self._register)[:40] or "row"
            return (
                f"{head}.{digest(self._register, row.title, row.began and row.when, length=16)}",
                None,
            )
        if self._source_name:
            return named_id(self._source_name, key), None
        if is_tracker_key(key, self._key_column):
            return key, None
        head = slug(key) or "row"
        if _SELDOM_SHARED_KEY.fullmatch(key):
            place, short = self._layout, None if key.isdigit() or head != key else key
        else:
            place, short = self._register, None
        usual = f"{head}.{digest(key, place, row.began or row.title)}"
        return usual, short or f"{head}.{digest(key, place, length=8)}"

    @staticmethod
    def _marks(row: RowFacts) -> tuple[int, int]:
        title = normalise(row.title)
        name = normalise(row.key) or (title, row.began and row.when)
        return hash(name), hash((name, title, row.when))


def is_tracker_key(key: str, column_name: str) -> bool:
    """Whether a tracker gave this key to one record in the whole organisation."""
    if column_name == "issue key":
        return bool(_JIRA_KEY.fullmatch(key))
    return column_name in ("number", "id", "sys id", "uuid") and bool(_TRACKER_KEY.fullmatch(key))
