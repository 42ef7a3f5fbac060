"""What documents call the facts that they state about themselves, best name first."""

import re

from sentinel.imports.cells import name_of
from sentinel.imports.options import Role

_KINDS = ("policy", "document", "procedure", "standard")
TITLE = [f"{kind} {word}" for kind in _KINDS for word in ("name", "title")]
VERSION = ["version", "version number", "version no", "document version", "revision", "rev"]
END_DATE = [
    *("expires", "expires on", "expires at", "expiry", "expiry date", "expiration"),
    *("expiration date", "valid until", "valid to", "valid through", "effective until"),
    *("effective to", "end date", "sunset date", "withdrawn on", "date withdrawn"),
]
# The same field may give both ends: "Valid: 1 May 2026 to 30 April 2027".
PERIOD = ["effective period", "validity", "valid", "period of validity"]
ROLES: dict[Role, list[str]] = {
    "date": [
        *("incident date", "date of incident", "occurred at", "occurred", "decision date"),
        *("effective date", "effective from", "effective", "date effective", "effective on"),
        *("effective as of", "valid from", "in force from", "commencement date", *PERIOD),
        *("date", "last updated", "updated", "last modified", "lastmod", "last revised"),
        *("revision date", "revdate", "date approved", "approval date", "approved on", "approved"),
        *("adopted", "published", "issue date", "date of issue", "date issued", "issued"),
        *("start time", "start date", "started", "created", "created at", "last reviewed"),
        *("last edited time", "created time"),
    ],
    "severity": ["severity", "sev", "severity level", "risk level", "risk", "priority", "impact"],
    "status": ["status", "state", "document status", "policy status"],
    "owner": [
        *("owner", "policy owner", "document owner", "deciders", "decision makers"),
        *("author", "authors"),
    ],
}
# Names that cover pages use, and that a list of records seldom has down its first column.
_ON_A_COVER = {
    *(*TITLE, *VERSION, *END_DATE, *(name for names in ROLES.values() for name in names)),
    *("title", "document type", "approved by", "next review", "next review date", "review date"),
    *("supersedes", "superseded by", "classification", "applies to", "reference"),
} - {"risk", "impact", "priority", "valid", "approved"}
# What a program calls a document that nobody has named.
_NO_TITLE = re.compile(r"untitled.*|(?:word )?document\d*|microsoft word - .*|.*\.\w{3,4}", re.I)


def is_a_title(words: str) -> bool:
    """Whether a title in a file's properties was given by a person."""
    return bool(words) and not _NO_TITLE.fullmatch(words)


def is_field_name(label: str) -> bool:
    return name_of(label) in _ON_A_COVER
