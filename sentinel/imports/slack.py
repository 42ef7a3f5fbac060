"""A day of a Slack export, as a table of messages."""

import html
import re
from collections.abc import Iterator
from typing import Any

from sentinel.imports.files import InputFile
from sentinel.imports.source import Skipped
from sentinel.imports.tables import NumberedRow, Table

_HEADINGS = ["Id", "Date", "Text", "In reply to", "Author", "Channel", "Files", "Reactions"]
_TIMESTAMP = re.compile(r"\d{9,10}\.\d{1,6}")
_NOTICE = re.compile(r"(?:channel|group)_\w+|(?:un)?pinned_item|tombstone|bot_(?:add|remove)")
_CHANNEL = re.compile(r"[^A-Z\s.]{1,80}")
_REFERENCE = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")
_CODE_OR_STRUCK = re.compile(r"(```.*?```|`[^`\n]*`)|(?<!\S)~(?!\s)[^~\n]+(?<!\s)~(?!\w) ?", re.S)
_LONGEST_QUESTION = 300


def are_slack_messages(items: list[Any]) -> bool:
    return bool(items) and all(
        isinstance(item, dict)
        and item.get("type") == "message"
        and _TIMESTAMP.fullmatch(str(item.get("ts")))
        for item in items
    )


def slack_table(file: InputFile, messages: list[dict[str, Any]]) -> Table:
    # A day that was copied out of its export is in no channel's folder.
    channel = file.folder_name if _CHANNEL.fullmatch(file.folder_name) else ""
    with file.parsing("day of Slack messages"):
        texts = {message["ts"]: _text(message, file.people) for message in messages}
        rows: list[NumberedRow] = [
            (number, _cells(message, texts, channel, file.people))
            for number, message in enumerate(messages, 1)
            if not _NOTICE.fullmatch(message.get("subtype") or "")
            and (texts[message["ts"]].strip() or message.get("files"))
        ]

    def left_out() -> Iterator[Skipped]:
        if notices := len(messages) - len(rows):
            yield Skipped(file.name, f"Empty messages, and notices such as who joined: {notices:,}")

    return Table(
        file,
        "slack",
        "message",
        lambda: iter(rows),
        headings=_HEADINGS,
        left_out=left_out,
        roles={"id": "Id", "date": "Date", "title": "Text", "body": "", "severity": ""},
        source=f"{channel}/{file.path.name}".lstrip("/"),
        category="note",
    )


def _cells(
    message: dict[str, Any], texts: dict[str, str], channel: str, people: dict[str, str]
) -> list[str]:
    sent, thread = message["ts"], message.get("thread_ts")
    user = message.get("user") or ""
    author = (message.get("user_profile") or {}).get("real_name") or people.get(user)
    reactions = message.get("reactions") or []
    return [
        str(sent),
        str(sent),
        texts[sent],
        " ".join(texts.get(str(thread), "").split())[:_LONGEST_QUESTION] if thread != sent else "",
        str(author or message.get("username") or user),
        channel and f"#{channel}",
        ", ".join(filter(None, (each.get("name") for each in message.get("files") or []))),
        ", ".join(f"{each.get('name')} ({each.get('count', 1)})" for each in reactions),
    ]


def _text(message: dict[str, Any], people: dict[str, str]) -> str:
    """What Slack shows: names for ids, a link's label, an app's attachment, and nothing struck."""

    def shown(reference: re.Match[str]) -> str:
        sign, target, label = reference.groups("")
        name = people.get(target) or label or target
        return f"{'#' if sign == '#' else '@'}{name.lstrip('@')}" if sign else name

    pieces = [message.get("text")] + [
        attachment.get(key)
        for attachment in message.get("attachments") or []
        # A link's preview is someone else's text.
        if "from_url" not in attachment
        for key in ("pretext", "title", "text")
    ]
    text = _REFERENCE.sub(shown, "\n".join(filter(None, pieces)))
    return html.unescape(_CODE_OR_STRUCK.sub(lambda found: found[1] or "", text))
