"""The ruling on the very same question, which answers it when it is asked again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from msgspec import structs

from sentinel.db.database import Database, Transaction
from sentinel.decisions.life_cycle import UPHELD, Disclosure
from sentinel.decisions.rows import DECISION_COLUMNS, IN_SCOPE, StoredDecision, stored_from
from sentinel.retention.identity import question_key
from sentinel.schemas.caller import SERVER_KEYS, Caller
from sentinel.schemas.decision import Answer, Citation, Question
from sentinel.schemas.fields import RISK_RANK
from sentinel.schemas.memory import Memory
from sentinel.schemas.review import RulingClause

AnyMemory = TypeVar("AnyMemory", bound=Memory)

# The latest that was ever upheld: if that has been rejected since, an older one doesn't return.
_LATEST = f"""
    SELECT {DECISION_COLUMNS} FROM decisions
    WHERE namespace = $1 AND {IN_SCOPE} AND question_key = $4 AND asker_scopes = $5
      AND incident_id IS NOT DISTINCT FROM $6 AND ruled_at IS NOT NULL
      AND (audience = ANY($3) OR (audience = '{SERVER_KEYS}' AND disclosure <> 'verdict'))
    ORDER BY ruled_at DESC, id DESC LIMIT 1
"""
# Where each quote has moved to, if its memory has been edited elsewhere, in UTF-16 code units.
_MOVED = r"""
    SELECT place, version,
           at + length(regexp_replace(left(text, at), '[^\U00010000-\U0010FFFF]+', '', 'g'))
    FROM unnest($2::text[], $3::integer[], $4::text[])
         WITH ORDINALITY AS cited (memory_id, seen, quote, place), LATERAL (
        SELECT version, text, strpos(text, quote) - 1 AS at FROM memories
        WHERE namespace = $1 AND id = memory_id AND replaced_at IS NULL AND version > seen OFFSET 0
    ) AS latest WHERE at >= 0
"""


@dataclass(frozen=True)
class StandingRuling:
    """A standing ruling, as `caller` may be told it. `decision` asked the same question."""

    decision: StoredDecision
    caller: Caller
    citations: list[Citation]

    @property
    def disclosure(self) -> Disclosure:
        is_theirs = self.decision.lead.audience in (SERVER_KEYS, self.caller.audience)
        return "whole" if is_theirs and self.decision.state.disclosure == "whole" else "shared"

    def outweighed_by(self, memories: Iterable[AnyMemory]) -> list[AnyMemory]:
        """Return the source records that are graver than the ruling, and new since it was asked."""
        answer = self.decision.answer
        floor = max(RISK_RANK[self.decision.state.standing_risk], RISK_RANK["LOW"])
        seen = {(entry.id, entry.risk_level) for entry in answer.history}
        return [
            memory
            for memory in memories
            if not memory.decision_id
            and RISK_RANK[memory.risk_level or "UNKNOWN"] > floor
            and memory.recorded_at > answer.asked_at
            and (memory.id, memory.risk_level) not in seen
        ]

    def answer_to(self, blank: Answer) -> Answer:
        """Return `blank` with the ruling, whole, in place of its assessment."""
        state = structs.replace(self.decision.state, disclosure=self.disclosure)
        told = replace(self.decision, state=state).as_read_by(self.caller)
        standing, lead = told.standing, self.decision.lead
        return structs.replace(
            blank,
            engine="precedent",
            model=None,
            answered_by=lead.id if self.disclosure == "whole" else self.decision.id,
            outcome=standing.outcome,
            model_outcome=None,
            risk_level=standing.risk_level,
            summary=standing.summary,
            recommendation=standing.recommendation,
            conditions=standing.conditions,
            confidence=1.0,
            model_confidence=1.0,
            tradeoffs=[],
            governance_flags=[],
            citations=self.citations,
            rejected_citations=[],
            warnings=[one for one in blank.warnings if one.code == "policy_expired"],
        )

    async def still_stands(self, transaction: Transaction, now: datetime) -> bool:
        """Say whether nothing has happened to the ruling since it was found."""
        sql = f"SELECT {DECISION_COLUMNS} FROM decisions WHERE namespace = $1 AND id = $2"
        fresh = stored_from((await transaction.rows(sql, self.decision.id))[0], now)
        return fresh == self.decision and _is_in_force(fresh, now)


async def find_ruling(
    database: Database, caller: Caller, question: Question, now: datetime
) -> StandingRuling | None:
    """Return the standing ruling on this question, with these facts, incident and scopes."""
    rows = await database.read(
        *(caller.namespace, _LATEST, caller.scope_limit, caller.history_audiences),
        *(question_key(question), sorted(caller.named_scopes), question.incident_id),
    )
    found = stored_from(rows[0], now) if rows else None
    if not (found and _is_in_force(found, now)):
        return None
    return StandingRuling(found, caller, await _cite(database, caller, found.verdict.clauses))


def _is_in_force(decision: StoredDecision, now: datetime) -> bool:
    end = decision.lead.grounds_end_at
    return (end is None or end > now) and all(
        one.state.review_status in UPHELD and not one.state.erased_at
        for one in (decision, decision.lead)
    )


async def _cite(database: Database, caller: Caller, clauses: list[RulingClause]) -> list[Citation]:
    """Cite a ruling's clauses where they now stand."""
    citations = [
        Citation(**structs.asdict(one), claim=one.clause or one.quote, support=1.0)
        for one in clauses
    ]
    if cited := [(one.memory_id, one.version, one.quote) for one in clauses]:
        moved = await database.read(caller.namespace, _MOVED, *zip(*cited, strict=True))
        for place, version, start in moved:
            own = citations[place - 1]
            own.version, own.start, own.end = version, start, start + own.end - own.start
    return citations
