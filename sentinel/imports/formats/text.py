"""Reads Markdown and other marked-up text. It is stored as written, less what no reader sees."""

import re
from collections import Counter

from markdown_it import MarkdownIt

from sentinel.imports.cells import clean_text
from sentinel.imports.files import MIB, InputFile
from sentinel.imports.formats.asciidoc import asciidoc_blocks
from sentinel.imports.formats.blocks import Content, refuse_long_text, unread_notes
from sentinel.imports.formats.markdown import to_markdown
from sentinel.imports.formats.running_lines import is_a_page_number, running_keys
from sentinel.imports.options import ImportOptions
from sentinel.imports.text_files import read_text
from sentinel.text.markup import REMOVED, mask_markup

MAX_TEXT_BYTES = 4 * MIB
BLOCK_PARSER = MarkdownIt("commonmark").disable("inline")
_MASKED = re.compile(f"{REMOVED}+")
_STRUCK_OR_COMMENT = re.compile(r"[ \t>]*+(?=<|~~)")
# Comments as site generators and MDX write them, and elements that are styled out of sight.
_OTHER_UNSEEN = re.compile(
    r"^\[(?://|comment)\]: *(?:#|<>) .*|\{/\*(?s:.*?)(?:(?P<mdx>\*/\})|\Z)"
    r"|\{%-? *comment *-?%\}(?s:.*?)(?:(?P<liquid>\{%-? *endcomment *-?%\})|\Z)"
    r"|<(?P<tag>span|div|p)\s(?=[^<>]{0,500}?(?:\bhidden\b(?![-\"'=])|display: *none|line-through))"
    r"[^<>]*+>(?s:.*?)(?:(?P<element></(?P=tag)>)|\Z)",
    re.MULTILINE | re.IGNORECASE,
)
_RST_COMMENT = re.compile(
    r"^\.\.(?: (?![_\[|])(?![\w:-]+::).*)?\n(?:\n*+[ \t]+.*\n)*+|:(?:strike|del):`[^`]*+` ?", re.M
)
_RST_OVERLINE = re.compile(r"^([=*#-])\1{2,}\n *(\S.*)\n\1{3,}$", re.MULTILINE)
_RST_UNDERLINE = re.compile(r"^(\w.*)\n([~^\"*+#])\2{2,}$", re.MULTILINE)
_NUMBERED_ITEM = re.compile(r"^[ \t>]*\d{1,9}[.)] ", re.MULTILINE)


def read_marked_up_text(file: InputFile, options: ImportOptions) -> Content:
    written, encoding = read_text(file, options, MAX_TEXT_BYTES)
    text = written = clean_text(_unpaged(written) if "\f" in written else written)
    if file.suffix == ".adoc":
        blocks, has_unseen_text = asciidoc_blocks(text)
        text = to_markdown(blocks)
    elif file.suffix == ".rst":
        text, comments = _RST_COMMENT.subn("", f"{text}\n")
        has_unseen_text = comments > 0
        text = _RST_UNDERLINE.sub(r"### \1", _RST_OVERLINE.sub(r"# \2", text))
    elif file.suffix in (".txt", ".text"):
        has_unseen_text = False
    else:
        text = _without_unseen(text)
        has_unseen_text = text != written
        refuse_long_text(len(text))
        text = _renumbered(text)
    notes = unread_notes(has_unseen_text=has_unseen_text)
    return Content(text=text, encoding=encoding, notes=notes)


def _unpaged(text: str) -> str:
    """Join text that form feeds cut into pages, without its page numbers and running lines."""
    pages = [lines for page in text.split("\f") if (lines := page.strip().splitlines())]
    for end in (0, -1, 0, -1):
        edges = [" ".join(lines[end].split()) if len(lines) > 1 else "" for lines in pages]
        keys = [set(running_keys(edge, number)) for number, edge in enumerate(edges)]
        counts = Counter(key for own in keys for key in own)
        for lines, edge, own in zip(pages, edges, keys, strict=True):
            is_running = max(counts[key] for key in own) >= max(2, len(pages) / 2)
            if edge and (is_running or is_a_page_number(edge)):
                lines[:] = "\n".join(lines[1:] if end == 0 else lines[:-1]).strip().split("\n")
    return "\n".join(line for lines in pages for line in lines)


def _without_unseen(text: str) -> str:
    """Leave out struck text and comments, except where code shows them."""
    outline = mask_markup(text).outline
    spans = [
        (opening.end(), run.end())
        for run in _MASKED.finditer(outline)
        if (opening := _STRUCK_OR_COMMENT.match(text, *run.span()))
    ]
    # A link's definition is masked too, so these are looked for where only code is masked.
    shown = _MASKED.sub(lambda run: text[run.start() : run.end()], outline)
    spans += [
        found.span()
        for found in _OTHER_UNSEEN.finditer(shown)
        if found[0].startswith("[") or found["mdx"] or found["liquid"] or found["element"]
    ]
    if not spans:
        return text
    pieces, position = [], 0
    for start, end in sorted(spans):
        pieces.append(text[position:start])
        position = max(position, end)
    marked = REMOVED.join([*pieces, text[position:]])
    # A line or a bullet that held nothing else goes too. A number stays, since others count on it.
    marked = re.sub(
        rf"^[ \t>#]*+(?:[-*+] )?{REMOVED}[ {REMOVED}]*+(?:\n|\Z)", "", marked, flags=re.M
    )
    marked = re.sub(rf"(?:(?<= )|^){REMOVED}+ ", "", marked, flags=re.M).replace(REMOVED, "")
    return re.sub(r"\n{3,}", "\n\n", marked)


def _renumbered(text: str) -> str:
    """Give each item the number that a reader sees: "1. 1. 1." is shown as 1, 2, 3."""
    if not _NUMBERED_ITEM.search(text):
        return text
    lines = text.split("\n")
    lists: list[list[tuple[int, str]]] = []
    for token in BLOCK_PARSER.parse(text):
        if token.type == "ordered_list_open":
            lists.append([])
        elif token.type == "list_item_open" and token.info and token.map:
            lists[-1].append((token.map[0], token.info))
        elif token.type == "ordered_list_close":
            items = lists.pop()
            for number, (line, written) in enumerate(items, int(items[0][1])):
                lines[line] = re.sub(rf"\b{written}(?=[.)])", str(number), lines[line], count=1)
    return "\n".join(lines)
