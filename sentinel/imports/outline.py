"""What a document says about itself: its title, headings, and fields such as date and status."""

import re
from dataclasses import dataclass
from itertools import pairwise

import yaml
from markdown_it import MarkdownIt

from sentinel.imports.cells import clean_text, name_of
from sentinel.imports.flattening import flatten

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_FIELD = re.compile(r"[-*+>| \t]{0,8}([^\W\d][\w /()-]{1,40}?)[*_ \t]{0,4}[:|][*_ \t]{0,8}(\S.*)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_HEAD_LINES = 60
_OUTLINED_LINES = 2_000
_SECTION_LINES = 8
_LONGEST_TITLE = 200
_SECTION_NAMES = frozenset(
    "background context contents introduction overview purpose scope status summary".split()  # noqa: SIM905
)
_BLOCKS = MarkdownIt("commonmark").disable("inline")


@dataclass(frozen=True)
class Outline:
    """`fields` and `headings` hold names as `name_of` gives them."""

    title: str | None
    body: str
    front_matter: dict[str, str]
    fields: dict[str, str]
    headings: list[str]


def outline_of(text: str, *, is_markdown: bool) -> Outline:
    front_matter, body = _split_front_matter(text)
    lines = (_COMMENT.sub("", body).strip() if is_markdown else body).split("\n")
    tokens = _BLOCKS.parse("\n".join(lines[:_OUTLINED_LINES]))
    headings = [
        (content.content.strip("*_ "), opening.tag, opening.map)
        for opening, content in pairwise(tokens)
        if opening.type == "heading_open" and opening.map
    ]

    fields = {name_of(name): value for name, value in front_matter.items()}
    stated_title = fields.get("title")
    for line in lines[:_HEAD_LINES]:
        if found := _FIELD.match(line):
            fields.setdefault(name_of(found[1]), found[2].strip("|*_ \t"))
    ends = [span[0] for _, _, span in headings[1:]] + [len(lines)]
    for (heading, _, (_, start)), end in zip(headings, ends, strict=False):
        if section := "\n".join(lines[start : min(end, start + _SECTION_LINES)]).strip():
            fields.setdefault(name_of(heading), section)

    first_line = lines[0].strip("#*_ \t")
    candidates = [stated_title, *(heading for heading, tag, _ in headings[:1] if tag == "h1")]
    if not is_markdown or (headings and headings[0][2][0] == 0):
        candidates += [fields.get("title"), first_line]
    titles = (
        " ".join(each.split())
        for each in candidates
        if each and len(each) <= _LONGEST_TITLE and name_of(each) not in _SECTION_NAMES
    )
    return Outline(
        next(titles, None), body, front_matter, fields, [name_of(each[0]) for each in headings]
    )


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        # An alias can expand without bound; BaseLoader leaves `no` and `0012` as they are written.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(found[1])):
            return {}, text
        values = yaml.load(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Left in the text, its lines are still read as fields.
        return {}, text
    if not isinstance(values, dict):
        return {}, text
    cleaned = {clean_text(name): clean_text(value) for name, value in flatten(values).items()}
    return cleaned, text[found.end() :].strip()
