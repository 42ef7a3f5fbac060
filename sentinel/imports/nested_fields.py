"""A nested object as named cells."""

import re
from typing import Any

from sentinel.imports.cells import label_of
from sentinel.schemas.codec import leaves

_TRANSPARENT = frozenset({"fields", "attributes", "properties", "node", "_source"})
# The key that stands for its whole object, as in {"priority": {"id": "2", "name": "High"}}.
_DISPLAY_KEYS = ("display_value", "displayName", "name", "summary", "value", "login")
_API_PLUMBING = frozenset({"self", "expand", "avatarUrls", "iconUrl", "_links"})
_WEB_ADDRESSES = ("html_url", "web_url")
_FOR_PROGRAMS = re.compile(r"(?:^|_)(?:url|node_id|gravatar_id|site_admin|user_view_type)$")
# ServiceNow displays a time in its user's zone and date order, and gives UTC as the value.
_UTC_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_DEEPEST = 8


def flatten(item: dict[str, Any], depth: int = 0) -> dict[str, str]:
    """An object's fields as text, each named by its path, less what only an API's client needs."""
    if len(item) == 1 and not depth and isinstance(inner := next(iter(item.values())), dict):
        item = inner
    cells: dict[str, str] = {}
    _add_fields(cells, "", item, depth)
    if not depth and any(item.get(key) for key in _WEB_ADDRESSES):
        # A record that gives its page's address gives its other addresses for programs.
        return {
            name: text
            for name, text in cells.items()
            if name in _WEB_ADDRESSES or not _FOR_PROGRAMS.search(name)
        }
    return cells


def _add_fields(cells: dict[str, str], prefix: str, item: dict[str, Any], depth: int) -> None:
    if prefix and "display_value" in item and _UTC_TIME.fullmatch(str(item.get("value"))):
        cells[prefix] = f"{item['value']}Z"
        return
    shown = next((key for key in _DISPLAY_KEYS if prefix and item.get(key)), None)
    for key, value in item.items():
        if key in _API_PLUMBING or (shown and (key == "id" or _FOR_PROGRAMS.search(key))):
            continue
        name = prefix if key == shown else f"{prefix}_{key}" if prefix else str(key)
        if isinstance(value, dict) and value.get("type") != "doc" and depth < _DEEPEST:
            _add_fields(cells, prefix if key in _TRANSPARENT else name, value, depth + 1)
        elif (text := _text(value, depth + 1)) and not (shown and text == cells.get(prefix)):
            cells[name] = f"{cells[name]}; {text}" if name in cells else text


def _text(value: object, depth: int) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.15g}"
    if not isinstance(value, list | dict):
        return "" if value is None else str(value)
    if depth > _DEEPEST:
        return " ".join(str(leaf) for _, leaf in leaves(value))
    if isinstance(value, list):
        separator = "\n" if any(isinstance(each, dict) for each in value) else ", "
        return separator.join(filter(None, (_text(each, depth + 1) for each in value)))
    if value.get("type") == "doc":
        return _rich_text(value)
    return "; ".join(
        f"{label_of(name)}: {text}" for name, text in flatten(value, depth + 1).items()
    )


def _rich_text(document: dict[str, Any]) -> str:
    """The words of an Atlassian document, a line for each block."""
    pieces: list[str] = []
    waiting: list[object] = [document]
    while waiting:
        if not isinstance(node := waiting.pop(), dict):
            pieces.append(str(node))
        elif isinstance(content := node.get("content"), list):
            waiting += ["\n", *reversed(content)]
        elif not (isinstance(marks := node.get("marks"), list) and {"type": "strike"} in marks):
            attributes = node["attrs"] if isinstance(node.get("attrs"), dict) else {}
            pieces.append(
                str(node.get("text") or attributes.get("text") or attributes.get("url") or "\n")
            )
    return "".join(pieces)
