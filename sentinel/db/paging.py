"""Keyset paging, with cursors that only fit the list they came from."""

import base64
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated, TypeVar

from msgspec import Meta, structs

from sentinel.errors import InvalidInputError
from sentinel.schemas.codec import UNSTORABLE
from sentinel.schemas.fields import MAX_PAGE_ITEMS, Input, Page

Item = TypeVar("Item")
Query = TypeVar("Query", bound="Paging")
Position = TypeVar("Position")
_CHECK_BYTES = 8
_FOREIGN_CURSOR = "cursor: Not one that this list issued"


class Paging(Input, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE_ITEMS)] = 50
    cursor: Annotated[str, Meta(max_length=1_000)] | None = None


class Pager:
    """Pages the list named `listing`. A query resumes `after` a position and takes `fetch` rows."""

    def __init__(self, paging: Paging, listing: str) -> None:
        self._listing = listing
        self._limit = paging.limit
        self.fetch = paging.limit + 1
        self.after = None if paging.cursor is None else self._position(paging.cursor)

    def after_as(self, parse: Callable[[str], Position]) -> Position | None:
        """Return `after` as the list's own type. A position that `parse` refuses is a 422."""
        try:
            return None if self.after is None else parse(self.after)
        except (ValueError, OverflowError) as error:
            raise InvalidInputError(_FOREIGN_CURSOR) from error

    def page(self, items: list[Item], position: Callable[[Item], object]) -> Page[Item]:
        shown = items[: self._limit]
        more = len(items) > self._limit
        return Page(shown, self._cursor(str(position(shown[-1]))) if more else None)

    def _cursor(self, position: str) -> str:
        # A check, not a secret: the query enforces access whatever position it is given.
        check = hashlib.blake2s(f"{self._listing}\n{position}".encode(), digest_size=_CHECK_BYTES)
        return base64.urlsafe_b64encode(check.digest() + position.encode()).decode().rstrip("=")

    def _position(self, cursor: str) -> str:
        try:
            position = base64.urlsafe_b64decode(cursor + "==")[_CHECK_BYTES:].decode()
            if self._cursor(position) == cursor and not UNSTORABLE.search(position):
                return position
        except ValueError:
            pass
        raise InvalidInputError(_FOREIGN_CURSOR)


def row_number(position: str) -> int:
    """Parse a position that is a count, such as a version, within what PostgreSQL takes."""
    if not 0 <= (number := int(position)) < 2**31:
        raise ValueError(position)
    return number


async def every_item(
    read_page: Callable[[Query], Awaitable[Page[Item]]], query: Query
) -> AsyncIterator[Item]:
    query = structs.replace(query, limit=MAX_PAGE_ITEMS)
    while True:
        page = await read_page(query)
        for item in page.items:
            yield item
        if page.next_cursor is None:
            return
        query = structs.replace(query, cursor=page.next_cursor)
