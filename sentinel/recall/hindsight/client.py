"""The calls that Sentinel makes to Hindsight, with its library's errors turned into ours."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Literal
from urllib.parse import urlsplit

import aiohttp
import msgspec
from hindsight_client import Hindsight
from hindsight_client_api.exceptions import ApiException
from hindsight_client_api.models.document_list_item import DocumentListItem
from hindsight_client_api.models.recall_request import RecallRequest

from sentinel.db.database import Row
from sentinel.errors import SetupError, UnavailableError
from sentinel.recall.engine import Probe
from sentinel.recall.profiles import depth
from sentinel.schemas.recall import RecallOptions

OLDEST_VERSION = (0, 9, 2)
QUESTION_SECONDS = 10
UPKEEP_SECONDS = 60
RETAIN_SECONDS = 300
# Hindsight has no top-k. It fills a budget of tokens with chunks, and skips those that don't fit.
_TOKENS_PER_RESULT = 800
_FEWEST_TOKENS = 4_096
_MOST_ON_A_LOW_BUDGET = 40
_LISTED_AT_ONCE = 500
_OWN_LOG = (
    "Hindsight copies memories and questions to a log of its own, which erasing a memory can't"
    " reach. Set HINDSIGHT_API_{}_ENABLED=false on its server."
)
_BAD_KEY = (401, 403)
_REFUSALS = (400, 413, 422, 500)


class HindsightError(UnavailableError):
    """Never quotes Hindsight's answer, which may repeat a memory's text."""

    def __init__(self, cause: str, answered: int | None = None) -> None:
        advice = "Check SENTINEL_HINDSIGHT_API_KEY" if answered in _BAD_KEY else "Try again shortly"
        super().__init__(
            f"Hindsight, the recall engine, is unavailable ({cause}). {advice}.",
            retry_after_seconds=5,
        )
        self.is_refusal = answered in _REFUSALS


class NotThereError(HindsightError):
    def __init__(self) -> None:
        super().__init__("HTTP 404; check SENTINEL_HINDSIGHT_URL")


class OldServerError(UnavailableError):
    def __init__(self, version: tuple[int, ...]) -> None:
        found, needed = (".".join(map(str, each)) for each in (version, OLDEST_VERSION))
        super().__init__(
            f"The Hindsight server is version {found}, and Sentinel needs {needed} or later."
            " Upgrade it, or unset SENTINEL_HINDSIGHT_URL to use the built-in engine."
        )


class Document(msgspec.Struct):
    """A document of any bank. `original_text` is None where the bank keeps no text."""

    id: str
    original_text: str | None = None
    tags: list[str] | None = None
    retain_params: dict[str, Any] | None = None


class _Version(msgspec.Struct):
    api_version: str
    features: dict[str, Any] = {}


class _Result(msgspec.Struct):
    document_id: str | None = None


class _Answer(msgspec.Struct):
    results: list[_Result]


def recall_request(query: str, options: RecallOptions) -> dict[str, Any]:
    wanted = depth(options)
    budget: Literal["low", "mid"] = "low" if wanted <= _MOST_ON_A_LOW_BUDGET else "mid"
    return {
        "query": query,
        "types": ["world"],
        "include": {"entities": None},
        "budget": budget,
        "max_tokens": max(wanted * _TOKENS_PER_RESULT, _FEWEST_TOKENS),
        "tags": options.tags or None,
        "tags_match": options.tags_match,
    }


class Client:
    def __init__(self, url: str, api_key: str | None) -> None:
        if not url.startswith(("http://", "https://")) or not urlsplit(url).netloc:
            raise SetupError("SENTINEL_HINDSIGHT_URL must be like http://localhost:8888.")
        self._api = Hindsight(url, api_key, timeout=RETAIN_SECONDS, max_attempts=1)

    async def aclose(self) -> None:
        await self._api.aclose()  # type: ignore[no-untyped-call]

    async def probe(self) -> Probe:
        """Check the server's version and the key, and say what it keeps of its own."""
        # Read raw, since the library's model refuses an older server's answer.
        ask = self._api.monitoring.get_version_without_preload_content
        async with _calling(QUESTION_SECONDS), await ask() as response:
            response.raise_for_status()
            server = msgspec.json.decode(await response.read(), type=_Version)
        numbers = tuple(map(int, re.findall(r"\d+", server.api_version)[:3]))
        if numbers and numbers < OLDEST_VERSION:
            raise OldServerError(numbers)
        async with _calling(QUESTION_SECONDS):
            # Proves the key, which the version's own route doesn't ask for.
            await self._api.banks.list_banks(limit=1)
        logs = [name for name in ("llm_trace", "audit_log") if server.features.get(name)]
        warnings = [_OWN_LOG.format(name.upper()) for name in logs]
        return Probe(f"Hindsight {server.api_version}", warnings)

    async def recall(self, bank: str, query: str, options: RecallOptions) -> list[str]:
        """Memory ids, best first."""
        request = RecallRequest.model_validate(recall_request(query, options))
        # Read raw, since building the library's models of every result is slow.
        send = self._api.memory.recall_memories_without_preload_content
        async with _calling(QUESTION_SECONDS), await send(bank, request) as response:
            response.raise_for_status()
            answer = msgspec.json.decode(await response.read(), type=_Answer)
        return list(dict.fromkeys(one.document_id for one in answer.results if one.document_id))

    async def set_up(self, bank: str) -> None:
        """Make a bank, or set one to keep text as written and to search at its fastest.

        No LLM then merges text into something without a source. Reranking takes longer than a
        question can wait.
        """
        async with _calling(UPKEEP_SECONDS):
            await self._api.acreate_bank(
                bank,
                retain_extraction_mode="chunks",
                enable_observations=False,
                enable_graph_retrieval=False,
                enable_temporal_retrieval=False,
                enable_reranking=False,
            )

    async def retain(self, bank: str, versions: Sequence[Row]) -> None:
        """Synchronously, since Hindsight keeps a queued write's text after its document is gone."""
        items = [
            {
                "document_id": version["id"],
                "content": version["text"],
                "timestamp": version["occurred_at"] or "unset",
                "context": version["context"],
                "tags": version["tags"],
                "metadata": {"serial": str(version["serial"])},
            }
            for version in versions
        ]
        async with _calling(RETAIN_SECONDS):
            await self._api.aretain_batch(bank, items)

    async def delete(self, bank: str, memory_id: str) -> None:
        with suppress(NotThereError):
            async with _calling(UPKEEP_SECONDS):
                await self._api.documents.delete_document(bank, memory_id)

    async def delete_bank(self, bank: str) -> None:
        # A 404 means that it is gone only if it is Hindsight that says so.
        await self.probe()
        with suppress(NotThereError):
            async with _calling(RETAIN_SECONDS):
                await self._api.adelete_bank(bank)

    async def count(self, bank: str) -> int:
        async with _calling(UPKEEP_SECONDS):
            return (await self._api.documents.list_documents(bank, limit=1)).total

    async def serials(self, bank: str) -> dict[str, int]:
        """The version that the bank holds of each memory; 0 for a document that isn't ours."""
        held: dict[str, int] = {}
        async for document in self._listed(bank):
            serial = str((document.document_metadata or {}).get("serial"))
            held[document.id] = int(serial) if serial.isdecimal() else 0
        return held

    async def documents(self, bank: str) -> AsyncIterator[Document]:
        """Every document of a bank, with its text."""
        fetch = self._api.documents.get_document_without_preload_content
        for document_id in sorted({each.id async for each in self._listed(bank)}):
            # One that was deleted since it was listed is passed over.
            with suppress(NotThereError):
                async with _calling(UPKEEP_SECONDS), await fetch(bank, document_id) as response:
                    response.raise_for_status()
                    document = msgspec.json.decode(await response.read(), type=Document)
                yield document

    async def _listed(self, bank: str) -> AsyncIterator[DocumentListItem]:
        offset = 0
        while True:
            async with _calling(UPKEEP_SECONDS):
                page = await self._api.documents.list_documents(
                    bank, limit=_LISTED_AT_ONCE, offset=offset
                )
            for document in page.items:
                yield document
            offset += len(page.items)
            if not page.items or offset >= page.total:
                return


@asynccontextmanager
async def _calling(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (ApiException, aiohttp.ClientResponseError) as error:
        if error.status == 404:
            raise NotThereError from None
        raise HindsightError(f"HTTP {error.status}", error.status) from None
    except TimeoutError:
        raise HindsightError(f"no answer in {seconds:g} seconds") from None
    except (aiohttp.ClientError, OSError, ValueError, msgspec.DecodeError) as error:
        raise HindsightError(type(error).__name__) from None
