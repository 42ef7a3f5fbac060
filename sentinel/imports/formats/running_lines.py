"""Recognises page numbers, and the lines that run from page to page."""

import re
from collections.abc import Iterator

_PAGE_NUMBER = re.compile(r"[-–—\[(| ]*(?:\d{1,4}|[ivx]{1,6})(?: ?(?:/|of) ?\d+)?[-–—\])| ]*")
_PAGE_LABEL = re.compile(
    r"(?:^|[-–—|,·] ?)(?:page|p a g e|seite|página|p\.) ?\d{1,4}(?: ?\S{1,3} ?\d+)?$", re.I
)
_NUMBER = re.compile(r"\d{1,6}")


def running_keys(text: str, page_number: int) -> Iterator[str]:
    """What a line may share with other pages: its text, with any one number as the page's."""
    yield text
    for found in list(_NUMBER.finditer(text))[:12]:
        yield f"{text[: found.start()]}\0{int(found[0]) - page_number}\0{text[found.end() :]}"


def is_a_page_number(text: str) -> bool:
    """Whether a line is a page's number, or ends in words such as "Page 2 of 9"."""
    return bool(_PAGE_NUMBER.fullmatch(text) or (text[0].isupper() and _PAGE_LABEL.search(text)))
