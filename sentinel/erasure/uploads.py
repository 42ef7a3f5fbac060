"""Files sent for import. They may be compressed or binary, so they aren't searched."""

from collections.abc import Callable

from sentinel.db.database import Transaction
from sentinel.schemas import codec


async def uploads_with_status(transaction: Transaction, *statuses: str) -> list[str]:
    sql = "SELECT id FROM uploads WHERE namespace = $1 AND status = ANY($2) ORDER BY id"
    return await transaction.column(sql, statuses)


async def erase_from_imports(
    transaction: Transaction, _memory_ids: list[str], mask: Callable[[str], str]
) -> None:
    """Discard files that were only previewed, and mask what reports quote from skipped rows."""
    await transaction.run("DELETE FROM uploads WHERE namespace = $1 AND status = 'held'")
    for upload_id in await uploads_with_status(transaction, "done", "failed"):
        chosen = "namespace = $1 AND id = $2"
        for stored, error in await transaction.rows(
            f"SELECT result, error FROM uploads WHERE {chosen}", upload_id
        ):
            result = codec.decode(stored or "{}", dict)
            for skipped in result.get("skipped", ()):
                skipped["reason"] = mask(skipped["reason"])
            await transaction.run(
                f"UPDATE uploads SET result = $3, error = $4 WHERE {chosen}",
                *(upload_id, stored and codec.encode(result).decode(), error and mask(error)),
            )
