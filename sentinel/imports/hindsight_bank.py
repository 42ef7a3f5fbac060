"""Reads the documents of a Hindsight bank that a team already has, as a file to import."""

import io
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from sentinel.errors import InvalidInputError
from sentinel.imports.files import InputFile
from sentinel.imports.ids import named_id, slug
from sentinel.imports.listing import Listing
from sentinel.imports.source import Skipped
from sentinel.recall.hindsight.client import Client, Document, NotThereError

_NO_TEXT = "The bank kept no text of it, and what a model extracted from it can't be quoted."


async def read_bank(url: str | None, api_key: str | None, bank: str) -> Listing:
    """The bank as JSON Lines of memories, held in memory so that no copy is left on disk."""
    if not url:
        raise InvalidInputError("Give the Hindsight server with --url or SENTINEL_HINDSIGHT_URL.")
    listing, lines = Listing(), []
    async with aclosing(Client(url, api_key)) as client:
        await client.probe()
        try:
            async for document in client.documents(bank):
                if (document.original_text or "").strip():
                    lines.append(msgspec.json.encode(_memory(bank, document)))
                else:
                    listing.left_out.append(Skipped(document.id, _NO_TEXT))
        except NotThereError:
            raise InvalidInputError(f"Hindsight has no bank named {bank!r}.") from None
    if lines:
        content = partial(io.BytesIO, b"\n".join(lines))
        path = Path(f"{slug(bank)}.jsonl")
        listing.files.append(InputFile(path, bank, content, is_named=True, ids_are_names=True))
    elif not listing.left_out:
        raise InvalidInputError(f"The Hindsight bank {bank!r} has no documents.")
    return listing


def _memory(bank: str, document: Document) -> dict[str, Any]:
    """The id names the bank, so that a document never replaces a memory from elsewhere."""
    retained = document.retain_params or {}
    return {
        "id": named_id(bank, document.id),
        "text": document.original_text,
        "occurred_at": retained.get("event_date"),
        "context": retained.get("context") or None,
        "tags": document.tags,
        "scopes": [],
        "source": f"Hindsight bank {bank}, document {document.id}",
    }
