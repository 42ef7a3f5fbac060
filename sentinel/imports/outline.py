"""What a document says about itself: its title, headings, and fields such as date and status."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import yaml

from sentinel.imports import field_names
from sentinel.imports.cells import clean_text, name_of
from sentinel.imports.formats.blocks import Content
from sentinel.imports.formats.text import BLOCK_PARSER
from sentinel.imports.nested_fields import flatten
from sentinel.text.dates import find_dates
from sentinel.text.markup import VisibleText

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_FIELD = re.compile(r"[-*+>:| \t]{0,8}([^\W\d][\w /().-]{1,40}?)[*_ \t]{0,4}[:|][*_ \t]{0,8}(\S.*)")
# Between fields on one line: "Version: 2 | Owner: IT", or "Version: 2. Owner: IT".
_NEXT_FIELD = re.compile(r"(?:\s[|·•–—-]|(?<=[\d.,;)]))\s+(?=\**[A-Z][A-Za-z ]{1,25}\**:)")
_LABEL_BEFORE_DATE = re.compile(r"(?:^|[,|·•–—-] )[\W_]*([^\W\d][A-Za-z ]{2,25}?)(?: on)?[\W_]*$")
_FIRST_SECTION = re.compile(r"##+ 1(?:\.0?)? ")
_TABLE_RULE = re.compile(r"[|: ]*+-[-|: ]*+")
_HEAD_LINES = 120
_OUTLINED_LINES = 5_000
_SECTION_LINES = 8
_LONGEST_FIELD_LINE = 600
_LONGEST_TITLE = 200
_SECTION_NAME = re.compile(
    r"(?:\d+ )*(?:background|context|(?:table of )?contents|introduction|overview|purpose|scope"
    r"|status|summary|document (?:control|information)|(?:version|revision) (?:history|control))"
)


@dataclass(frozen=True)
class Outline:
    """A document's parts. `fields` and `sections` are keyed by names as `name_of` gives them."""

    title: str | None
    body: str
    front_matter: dict[str, str]
    fields: dict[str, str]
    sections: dict[str, str]
    # Each pipe table, as rows of cells.
    tables: list[list[list[str]]]


def outline_of(content: Content, *, is_markdown: bool) -> Outline:
    front_matter, body = _split_front_matter(content.text)
    lines = body.split("\n")
    tokens = BLOCK_PARSER.parse("\n".join(lines[:_OUTLINED_LINES]))
    headings = [
        (_plain(inline.content), opening.tag, opening.map)
        for opening, inline in pairwise(tokens)
        if opening.type == "heading_open" and opening.map
    ]
    ends = [span[0] for _, _, span in headings[1:]] + [len(lines)]
    sections: dict[str, str] = {}
    for (heading, _, (_, start)), end in zip(headings, ends, strict=False):
        sections.setdefault(name_of(heading), "\n".join(lines[start:end]).strip())

    fields = {name_of(name): value for name, value in front_matter.items()}
    stated_title = fields.get("title")
    for name, value in _fields_in(lines[:_HEAD_LINES]):
        fields.setdefault(name, value)
    for name, section in sections.items():
        if section:
            fields.setdefault(name, "\n".join(section.split("\n")[:_SECTION_LINES]))
    for name, value in _fields_in("\n".join(content.margins).split("\n")[:_HEAD_LINES]):
        fields.setdefault(name, value)

    first_line = _plain(lines[0][: 2 * _LONGEST_TITLE].lstrip("# "))
    opens_with_a_heading = bool(headings) and headings[0][2][0] == 0
    candidates = [
        stated_title,
        *(fields.get(name) for name in field_names.TITLE),
        *(heading for heading, tag, _ in headings[:1] if tag == "h1"),
    ]
    if not is_markdown or opens_with_a_heading:
        is_a_section = not is_markdown and _FIRST_SECTION.match(lines[0])
        is_a_name = (opens_with_a_heading and not is_a_section) or _could_be_a_title(lines[0])
        candidates += [fields.get("title"), first_line if is_a_name else None]
    candidates.append(content.title if field_names.is_a_title(content.title) else None)
    titles = (
        _plain(each)
        for each in candidates
        if each and len(each) <= _LONGEST_TITLE and not _SECTION_NAME.fullmatch(name_of(each))
    )
    return Outline(next(titles, None), body, front_matter, fields, sections, [*_tables(lines)])


def _plain(markdown: str) -> str:
    return " ".join(VisibleText(markdown).text.split()).strip("*_ ")


def _could_be_a_title(line: str) -> bool:
    field = _FIELD.match(line)
    return not (
        line.startswith(("|", "- ", "#"))
        or (line.endswith(".") and (line.count(" ") > 2 or line[0].isdigit()))
        or (field and field_names.is_field_name(field[1]))
    )


def _fields_in(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Labels and values: side by side, in a table of one record, or one above the other."""
    filled = [line for line in lines if line.strip() and len(line) <= _LONGEST_FIELD_LINE]
    for header, *rows in _tables(lines):
        if len(rows) == 1 and sum(map(field_names.is_field_name, header)) >= 2:
            yield from zip(map(name_of, header), rows[0], strict=False)
    for line, following in pairwise([*filled, ""]):
        if line.lstrip().startswith("|"):
            cells = _cells(line)
            if len(cells) in (2, 4) and not field_names.is_field_name(cells[1]):
                yield from zip(map(name_of, cells[::2]), cells[1::2], strict=True)
        elif _FIELD.match(line) and not line.rstrip("*_ ").endswith(":"):
            for found in filter(None, map(_FIELD.match, _NEXT_FIELD.split(line))):
                yield name_of(found[1]), found[2].strip("|*_ \t")
        elif field_names.is_field_name(line) and not line.startswith("#"):
            if not field_names.is_field_name(following) and not _FIELD.match(following):
                yield name_of(line), following.strip("|*_ \t")
        else:
            for date in find_dates(line):
                label = _LABEL_BEFORE_DATE.search(line[: date.start])
                if label and field_names.is_field_name(label[1]):
                    yield name_of(label[1]), line[date.start :].strip("*_ ")


def _tables(lines: list[str]) -> Iterator[list[list[str]]]:
    for is_a_table, group in groupby(lines, lambda line: "|" in line):
        rows = [_cells(line) for line in group if is_a_table and not _TABLE_RULE.fullmatch(line)]
        if len(rows) > 1:
            yield rows


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip("*_ \t") for cell in re.split(r"(?<!\\)\|", inner)]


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
