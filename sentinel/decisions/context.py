"""All that is gathered for a question before the model sees it, and whether it still holds."""

from dataclasses import dataclass
from datetime import datetime

from sentinel.db.database import Row
from sentinel.decisions.matters.joining import Matter
from sentinel.decisions.recurrence import PriorDecisions
from sentinel.ledger.journal import Change
from sentinel.recall.service import History
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import DecisionKind, DecisionWarning, HistoryEntry, Question
from sentinel.schemas.memory import Recalled
from sentinel.schemas.prompt import Prompt


@dataclass(frozen=True, kw_only=True)
class DecisionRequest:
    """A `trial` is logged and nothing more. `looks_up` is the record that a plain lookup names."""

    id: str
    caller: Caller
    question: Question
    asked_at: datetime
    kind: DecisionKind = "decision"
    trial: bool = False
    looks_up: str | None = None


@dataclass(frozen=True, kw_only=True)
class DecisionContext:
    """`prompt` is None where no model will be asked."""

    asking: DecisionRequest
    history: History
    shown: list[Recalled]
    prompt: Prompt | None
    matter: Matter
    earlier: PriorDecisions

    @property
    def seen(self) -> list[Recalled]:
        return self.shown + self.history.missed

    def entries(self) -> list[HistoryEntry]:
        fields = HistoryEntry.__struct_fields__
        return [HistoryEntry(**{name: getattr(one, name) for name in fields}) for one in self.shown]

    def warnings(self) -> list[DecisionWarning]:
        warnings = [
            DecisionWarning(
                code="policy_expired",
                detail=f"The policy {policy.id} bears on this, but has expired with no successor, "
                "so it was left out.",
                memory_id=policy.id,
            )
            for policy in self.history.missed
        ]
        if left_out := len(self.history.memories) - len(self.shown):
            detail = f"{left_out} of the related memories didn't fit the model's budget."
            warnings.append(DecisionWarning(code="history_cut", detail=detail))
        return warnings


class Rechecked:
    """The briefing's memories as they stand at commit, since the model may have taken minutes."""

    def __init__(self, briefing: DecisionContext, rows: list[Row], now: datetime) -> None:
        asking = briefing.asking
        self.ends: dict[str, datetime] = {
            row["id"]: row["stands_until"] for row in rows if row["stands_until"]
        }
        self.any_erased = len(rows) < len(briefing.seen)
        memory_scopes = {scope for row in rows for scope in row["scopes"]}
        self.scopes = sorted(memory_scopes | asking.caller.named_scopes | briefing.earlier.scopes)
        lapsed = not asking.question.is_about_the_past and any(
            memory.id in self.ends and self.ends[memory.id] <= now for memory in briefing.shown
        )
        self.still_holds = not (self.any_erased or lapsed) and asking.caller.holds(memory_scopes)


async def recheck(change: Change, briefing: DecisionContext) -> Rechecked:
    rows = await change.rows(
        # The subqueries hide the arrays' sizes, without which each call would be planned afresh.
        """SELECT found.*
           FROM unnest((SELECT $2::text[]), (SELECT $3::integer[])) AS seen (id, version), LATERAL (
               SELECT id, scopes, stands_until FROM memories
               WHERE namespace = $1 AND id = seen.id AND version = seen.version
                 AND erased_at IS NULL LIMIT 1
           ) AS found""",
        [memory.id for memory in briefing.seen],
        [memory.version for memory in briefing.seen],
    )
    return Rechecked(briefing, rows, change.now)
