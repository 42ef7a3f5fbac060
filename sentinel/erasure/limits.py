"""What stands in an erasure's way: a legal hold, and copies that only another system can drop."""

from sentinel.errors import ConflictError, UnavailableError
from sentinel.ledger.journal import Journal
from sentinel.recall.engine import Engine
from sentinel.recall.hindsight.plan import bank_name
from sentinel.schemas.namespace import Rules

_NO_SERVER = (
    "This namespace has a Hindsight bank, and this process has no SENTINEL_HINDSIGHT_URL. The bank"
    " keeps its copy until a server that has one runs the job, and may keep a trace of its own."
)
_NO_ANSWER = (
    "Hindsight didn't answer. It keeps its copy until the job that deletes it succeeds, and whether"
    " it keeps a trace of its own is unknown. Run `sentinel doctor` once it is back."
)


def refuse_under_legal_hold(rules: Rules) -> None:
    if rules.legal_hold:
        raise ConflictError("This namespace is under a legal hold, so nothing can be erased.")


async def copies_out_of_reach(journal: Journal, engine: Engine, namespace: str) -> list[str]:
    """Say, in a sentence each, where Hindsight may keep a namespace's erased text."""
    if not journal.settings.hindsight_url:
        async with journal.database.transaction(namespace) as transaction:
            return [_NO_SERVER] if await bank_name(transaction) else []
    try:
        return (await engine.probe()).warnings
    except UnavailableError:
        return [_NO_ANSWER]
