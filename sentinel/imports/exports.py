"""Tells the records of a Slack, Notion or Confluence export from the files that only serve them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sentinel.errors import InvalidInputError
from sentinel.imports.delimited import delimited_table
from sentinel.imports.files import MIB, InputFile
from sentinel.imports.options import ImportOptions

NOTION_ID = re.compile(r" [0-9a-f]{32}(?=(?:_all)?$)")
_MAX_INDEX_BYTES = 64 * MIB
_SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SLACK_PRIVATE = ("groups.json", "mpims.json", "dms.json")
_SLACK_INDEXES = ("users.json", "channels.json", *_SLACK_PRIVATE)
_CONFLUENCE_STYLES = Path("styles", "site.css")

Files = dict[Path, InputFile]
Reasons = Iterator[tuple[InputFile, str]]


def sift_exports(files: list[InputFile]) -> dict[InputFile, str]:
    """Why each file that holds no records is left out. Slack's files learn their people's names."""
    by_path = {file.path: file for file in files}
    reasons = [*_slack(by_path), *_notion(by_path), *_confluence(by_path)]
    return {file: reason for file, reason in reasons if not file.is_named}


def _slack(files: Files) -> Reasons:
    days: dict[Path, list[InputFile]] = {}
    for path, file in files.items():
        if _SLACK_DAY.fullmatch(path.name):
            days.setdefault(path.parent.parent, []).append(file)
    roots = {root for root in days if any(root / name in files for name in _SLACK_INDEXES)}
    for path, file in files.items():
        if path.parent in roots and file.suffix == ".json":
            yield file, "Part of a Slack export's index, not a day of messages."
    for root in roots:
        people = {
            str(user.get("id")): str(user.get("real_name") or user.get("name") or "")
            for user in _entries(files.get(root / "users.json"))
        }
        private = {
            str(conversation.get(key))
            for index in _SLACK_PRIVATE
            for conversation in _entries(files.get(root / index))
            for key in ("id", "name")
        }
        for file in days[root]:
            file.people = people
            if file.path.parent.name in private:
                yield file, "A private conversation. Import its folder by itself, under a scope."


def _entries(index: InputFile | None) -> list[dict[str, Any]]:
    """The objects in one of Slack's lists. A damaged list is fatal: it says what is private."""
    if index is None:
        return []
    with index.parsing("list of a Slack export"):
        return [dict(entry) for entry in json.loads(index.read_whole(_MAX_INDEX_BYTES))]


def _notion(files: Files) -> Reasons:
    """A database comes as a CSV of its view, another of all its rows, and a page for each row."""
    pages = Counter(path.parent for path, file in files.items() if file.suffix in (".md", ".html"))
    for path, file in files.items():
        if file.suffix != ".csv" or not NOTION_ID.search(file.stem):
            continue
        name = file.stem.removesuffix("_all")
        page_count = pages[path.parent / name] + pages[path.parent / NOTION_ID.sub("", name)]
        if (whole := files.get(path.parent / f"{file.stem}_all.csv")) is not None:
            yield file, f"A view of the Notion database in {whole.path.name}."
        elif page_count and page_count >= _row_count(file):
            yield file, "A Notion database, whose rows are imported from their own pages."


def _row_count(file: InputFile) -> float:
    try:
        return sum(1 for _ in delimited_table(file, ImportOptions()).rows()) - 1
    except InvalidInputError:
        # Then it is kept, and its fault is reported when it is read.
        return float("inf")


def _confluence(files: Files) -> Reasons:
    for path, file in files.items():
        if path.name == "index.html" and path.parent / _CONFLUENCE_STYLES in files:
            yield file, "A Confluence space's list of pages."
        elif path.name == "entities.xml":
            yield file, "Confluence's XML backup. Export the space as HTML instead."
