"""What kind of memory a file holds. Only a policy expires, so that takes plain evidence."""

import re
from collections.abc import Iterable
from typing import get_args

from sentinel.imports.cells import name_of
from sentinel.imports.column_names import LIKELIHOOD
from sentinel.schemas.fields import Category

_NAMED: dict[str, Category] = {name: name for name in get_args(Category)}
_IN_A_TITLE: list[tuple[Category, re.Pattern[str]]] = [
    (
        "policy",
        re.compile(
            r"^(?!post ?mortem|incident report|rca|adr|decision).*\b(?:policy|procedure|handbook)$"
        ),
    ),
    ("incident", re.compile(r"\b(?:post ?mortems?|incident (?:report|review)s?|root cause|rca)\b")),
    ("decision", re.compile(r"\b(?:adrs?|decisions?|exceptions?|waivers?|risk acceptances?)\b")),
    ("finding", re.compile(r"\b(?:findings?|violations?|audit reports?|risk register|pentest)\b")),
    (
        "policy",
        re.compile(
            r"\b(?:policy|policies|standards?|procedures?|process|code of conduct|handbooks?"
            r"|(?:staff|employee|personnel|hr) manual)\b"
        ),
    ),
    (
        "incident",
        re.compile(r"\b(?:incidents?|outages?|breach|breaches|tickets|bugs)\b(?! response)"),
    ),
    ("finding", re.compile(r"\b(?:risks|audits?|vulnerabilities)\b")),
]
_IN_COLUMNS: list[tuple[Category, re.Pattern[str]]] = [
    (
        "finding",
        re.compile(rf"\b(?:{LIKELIHOOD}|finding|cvss)\b|^risk(?: id| description| owner)?$"),
    ),
    ("decision", re.compile(r"^(?:decision|decided|deciders|exception)\b")),
    (
        "incident",
        re.compile(
            r"\b(?:incident|breach|outage|downtime|ticket|urgency|root cause)\b"
            r"|^(?:issue (?:key|id)|short description)$"
        ),
    ),
    ("policy", re.compile(r"^policy(?: id| name| title| text| statement)?$")),
]


def category_of_titles(titles: Iterable[str]) -> Category | None:
    """From the first title, file name or folder name that says."""
    for name in map(name_of, titles):
        for category, pattern in _IN_A_TITLE:
            if pattern.search(name):
                return category
    return None


def category_named(word: str) -> Category | None:
    """The category that a cell names, such as `Incident` or `policies`."""
    return _NAMED.get(word.casefold().replace("ies", "y").removesuffix("s"))


def category_of_table(titles: list[str], column_names: list[str]) -> Category:
    """From a table's columns, and then from the names of its sheet and file."""
    by_title = category_of_titles(titles)
    by_columns = next(
        (category for category, pattern in _IN_COLUMNS if any(map(pattern.search, column_names))),
        None,
    )
    # A list of exceptions or violations has a "Policy" column too.
    if by_columns and (by_columns != "policy" or not by_title):
        return by_columns
    is_rated = not {"severity", "priority"}.isdisjoint(column_names)
    return by_title or ("incident" if is_rated else "note")
