"""What stands in an erasure's way: a legal hold, and copies that it can't reach."""

from sentinel.erasure.redaction import SourceWords
from sentinel.erasure.text_match import Repeats
from sentinel.errors import ConflictError, UnavailableError
from sentinel.ledger.journal import Journal
from sentinel.recall.engine import Engine
from sentinel.recall.hindsight.plan import bank_name
from sentinel.schemas.namespace import Rules

_NO_SERVER = (
    "This namespace has a Hindsight bank, and this process has no SENTINEL_HINDSIGHT_URL. The bank"
    " keeps its copy until a server that has one runs the job, and may keep a trace of its own."
)
_IN_THE_ID = (
    "The memory's id repeats words of it. An id is sealed in the ledger, and stays until its"
    " namespace is erased."
)
_SHORTEST_SPELLED = 5
_NO_ANSWER = (
    "Hindsight didn't answer. It keeps its copy until the job that deletes it succeeds, and whether"
    " it keeps a trace of its own is unknown. Run `sentinel doctor` once it is back."
)


def refuse_under_legal_hold(rules: Rules) -> None:
    if rules.legal_hold:
        raise ConflictError("This namespace is under a legal hold, so nothing can be erased.")


def words_in_id(memory_id: str, source: SourceWords) -> list[str]:
    """Warn if a memory's id spells words of its text. A short prefix, as in INC-7, is none."""
    spelled = ("".join(run) for run in Repeats(source.signs).within([memory_id]))
    has_words = any(one.isalpha() and len(one) >= _SHORTEST_SPELLED for one in spelled)
    return [_IN_THE_ID] if has_words else []


async def copies_out_of_reach(journal: Journal, engine: Engine, namespace: str) -> list[str]:
    """Say, in a sentence each, where Hindsight may keep a namespace's erased text."""
    if not journal.settings.hindsight_url:
        async with journal.database.transaction(namespace) as transaction:
            return [_NO_SERVER] if await bank_name(transaction) else []
    try:
        return (await engine.probe()).warnings
    except UnavailableError:
        return [_NO_ANSWER]
