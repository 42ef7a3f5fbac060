"""Tells a text's words from its Markdown and HTML marks, without moving any of them.

A Markdown parser gives no offsets inside a paragraph, and a quote needs them. So marks are
overwritten in place, and every position in the result is a position in the stored text.
"""

import html
import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

# What overwrites a mark; a character of code, where no mark counts; struck text or a comment.
MARK, CODE, REMOVED = "\0", "\1", "\2"
HIDDEN = MARK + REMOVED

_FENCE = re.compile(
    r"^([ \t]*+(`{3,}+)[^`\n]*+\n)(.*?)(^[ \t]*+\2[ \t\r]*+$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,2}+)((?:[^`\n]|\n(?!\s*\n)){1,500}+)(\1)(?!`)")
_ESCAPE = re.compile(r"(?<!\\)\\([*_`\[\]()#+.!|<>~$-])")
_COMMENT = re.compile(r"<!--.*?(?:(?P<closed>-->)|\Z)", re.DOTALL)
_UNSEEN_ELEMENT = re.compile(
    r"<(del|s|strike|script|style)(?:\s[^<>]*+)?>.*?(?:(?P<closed></\1\s*>)|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_STRUCK = re.compile(r"(?<!~)~~(?![\s~])(?:[^~\n]|~(?!~)|\n(?![ \t\r]*\n))++(?P<closed>~~)")
_QUOTE_MARKS = re.compile(r"^[ \t]*+(?:>[ \t]?)++(?![=$£€]|\d++(?![.)] ))", re.MULTILINE)
# A link's definition, or a site generator's tag on a line of its own.
_DIRECTIVE = re.compile(
    r"^ {0,3}(?:\[[^\]\n^]{1,200}+\]: *+(?:https?:|[/#<])[^\n]*+|\{%[^%\n]*+%\}[ \r]*+)$",
    re.MULTILINE,
)

_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,1000}+\)"
_LABEL = r"((?:[^\[\]]|\[[^\[\]]{0,100}+\]){0,500}+)"
_LINK = re.compile(rf"((?<!\w)!?\[){_LABEL}(\](?:{_TARGET}|\[[^\[\]\n]{{0,100}}+\](?!\[)))")
_AUTOLINK = re.compile(r"(<)((?:https?://|mailto:)[^\s<>]++)(>)")
_ATTRIBUTES = r"(?:\s[^<>]{0,1000}+|/)?>"
_INLINE_TAG = re.compile(
    rf"</?(?:a|abbr|b|code|em|font|i|img|ins|kbd|mark|small|span|strong|sub|sup|u){_ATTRIBUTES}",
    re.IGNORECASE,
)
_BLOCK_TAG = re.compile(
    r"</?(?:blockquote|br|caption|col|colgroup|d[dlt]|details|div|h[1-6r]|li|[ou]l|p|pre|summary"
    rf"|table|t[dhr]|tbody|tfoot|thead){_ATTRIBUTES}",
    re.IGNORECASE,
)
_EMPHASES = [
    re.compile(rf"({opening})(?!\s)((?:[^{mark}\n]|\n(?![ \t\r]*\n)){{1,2000}}+)(?<!\s)({closing})")
    for mark, opening, closing in (
        ("*", r"(?<![\w*])\*", r"\*(?!\w)"),
        ("_", r"(?<!\w)_{1,3}+", r"_{1,3}+(?!\w)"),
    )
]
# Unpaired, since a clause may start or end in the middle of bold text.
_BOLD = re.compile(r"(?<!\*)(?:(?<=\S)\*{2,3}+(?![*\d])|(?<!\w)\*{2,3}+(?=[^\s*]))")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#[xX][0-9a-fA-F]{2,5});")
_CODE_RUN = re.compile(f"{CODE}+")
_SHOWN_RUN = re.compile(f"[^{HIDDEN}]+")
_WRAPPED_AT_A_HYPHEN = re.compile(r"-(?<=\w-)\r?\n[ \t]*+(?=[a-z])(?!(?:and|or) )")
_NOT_A_NEWLINE = re.compile(r"[^\n]+")


class Masked(NamedTuple):
    """Two copies of a text, each as long as the text itself."""

    # Keeps the marks that give structure. Code, comments and struck text are overwritten.
    outline: str
    # Keeps only what a reader sees, and the marks that open a heading, an item or a cell.
    shown: str


def mask_markup(text: str) -> Masked:
    outline = text
    for sign, pattern, replace in _OUTLINE_PASSES:
        if sign in outline:
            outline = pattern.sub(replace, outline)
    shown = outline
    for sign, pattern, replace in _INLINE_PASSES:
        if sign in shown:
            shown = pattern.sub(replace, shown)
    return Masked(outline, _CODE_RUN.sub(lambda run: text[run.start() : run.end()], shown))


def plain(shown: str) -> str:
    """A piece of masked text on one line, without what is hidden."""
    words = shown.replace(MARK, "").replace(REMOVED, "")
    return " ".join((_WRAPPED_AT_A_HYPHEN.sub("-", words) if "\n" in words else words).split())


class VisibleText:
    """What a reader sees of `stored[start:end]`, with the way back to the stored offsets.

    White space, list marks and the bars of a table stay. Pass `shown` to mask a text only once.
    """

    def __init__(
        self, stored: str, start: int = 0, end: int | None = None, *, shown: str | None = None
    ) -> None:
        self._stored = stored
        self._shown = mask_markup(stored).shown if shown is None else shown
        self._bounds = start, len(stored) if end is None else end
        runs = list(_SHOWN_RUN.finditer(self._shown, *self._bounds))
        self._stored_starts = [run.start() for run in runs]
        self._starts = [0, *accumulate(len(run[0]) for run in runs)]
        self.text = "".join(run[0] for run in runs)

    def stored_span(self, start: int, end: int, *, with_marks: bool = False) -> tuple[int, int]:
        """Where the non-empty `self.text[start:end]` is stored.

        `with_marks` takes in the marks that touch it, such as the rest of a link.
        """
        first, last = self._stored_offset(start), self._stored_offset(end - 1)
        entity = _ENTITY.match(self._stored, last)
        last = entity.end() if entity and self._shown[last + 1] == MARK else last + 1
        while with_marks and first > self._bounds[0] and self._shown[first - 1] == MARK:
            first -= 1
        while with_marks and last < self._bounds[1] and self._shown[last] == MARK:
            last += 1
        return first, last

    def _stored_offset(self, offset: int) -> int:
        run = bisect_right(self._starts, offset) - 1
        return self._stored_starts[run] + offset - self._starts[run]


def _as_code(code: str) -> str:
    return _NOT_A_NEWLINE.sub(lambda line: CODE * len(line[0]), code)


def _fenced(fence: re.Match[str]) -> str:
    opening, _, code, closing = fence.groups()
    if not closing:
        return fence[0]
    return f"{REMOVED * (len(opening) - 1)}\n{_as_code(code)}{REMOVED * len(closing)}"


def _code_span(span: re.Match[str]) -> str:
    return MARK * len(span[1]) + _as_code(span[2]) + MARK * len(span[3])


def _removed(match: re.Match[str]) -> str:
    return REMOVED * len(match[0])


def _removed_if_closed(match: re.Match[str]) -> str:
    return _removed(match) if match["closed"] else match[0]


def _marked(match: re.Match[str]) -> str:
    return MARK * len(match[0])


def _unwrapped(match: re.Match[str]) -> str:
    return MARK * len(match[1]) + match[2] + MARK * len(match[3])


def _decoded(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).ljust(len(entity[0]), MARK)


# A pass runs only on a text that holds its sign.
_Pass = tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]]
_OUTLINE_PASSES: list[_Pass] = [
    ("```", _FENCE, _fenced),
    ("`", _CODE_SPAN, _code_span),
    ("\\", _ESCAPE, lambda _: MARK + CODE),
    ("<!--", _COMMENT, _removed_if_closed),
    ("</", _UNSEEN_ELEMENT, _removed_if_closed),
    ("~~", _STRUCK, _removed),
    (">", _QUOTE_MARKS, _removed),
    ("", _DIRECTIVE, _removed),
]
_INLINE_PASSES: list[_Pass] = [
    # Twice, for an image inside a link.
    ("]", _LINK, _unwrapped),
    ("![", _LINK, _unwrapped),
    ("<", _AUTOLINK, _unwrapped),
    ("<", _INLINE_TAG, _marked),
    ("<", _BLOCK_TAG, lambda tag: " ".ljust(len(tag[0]), REMOVED)),
    ("**", _BOLD, _marked),
    ("*", _EMPHASES[0], _unwrapped),
    ("_", _EMPHASES[1], _unwrapped),
    ("&", _ENTITY, _decoded),
]
