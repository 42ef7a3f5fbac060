"""Log a decision, retain it if the rule says so, and open its review, in one transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sentinel.decisions.decision_memory import memory_text, retain, slot_for
from sentinel.decisions.grounds import first_end, grounds_of_answer
from sentinel.decisions.life_cycle import DecisionState, Logged
from sentinel.decisions.matters.lookup import Matter
from sentinel.decisions.rows import StoredDecision
from sentinel.decisions.same_question import StandingRuling
from sentinel.decisions.store.decisions import insert_decision, insert_wording
from sentinel.decisions.store.grounds import MemoryPart, insert_memories
from sentinel.ledger.journal import Change
from sentinel.retention.identity import question_key
from sentinel.retention.rule import HELD, can_be_precedent, disposition_of, finds_policy_silent
from sentinel.schemas.caller import SERVER_KEYS, Caller
from sentinel.schemas.decision import Answer, Decision
from sentinel.schemas.memory import Memory
from sentinel.schemas.review import Review


@dataclass(frozen=True, kw_only=True)
class NewDecision:
    """A checked answer, ready to log.

    `missed` is the expired policy that it went without. `ruling` is the one on the same question,
    whether it gave the answer or was outweighed.
    """

    answer: Answer
    caller: Caller
    scopes: list[str]
    missed: Sequence[Memory]
    matter: Matter
    failed_a_check: bool
    ruling: StandingRuling | None


async def commit_decision(
    change: Change, new: NewDecision, encoder: str, encode: Callable[[str, str], bytes]
) -> Decision:
    """Store a decision. `encode` takes a memory's id and text, and `encoder` is its name."""
    answer = new.answer
    ruling = new.ruling if answer.answered_by else None
    disposition = disposition_of(
        answer,
        failed_a_check=new.failed_a_check,
        threshold=change.rules.retain_min_risk,
        outweighs_a_ruling=new.ruling is not None and ruling is None,
    )
    grounds = [] if ruling else await grounds_of_answer(change, answer, change.now)
    key = question_key(answer) if answer.kind == "decision" and can_be_precedent(answer) else None
    decision = StoredDecision(
        answer=answer,
        state=DecisionState(),
        scopes=new.scopes,
        audience=new.caller.audience,
        memory_id=None,
        question_key=key,
        queue_matter=answer.id,
        grounds_end_at=first_end(grounds),
        ruled=ruling.decision.lead if ruling else None,
    )

    if disposition.is_retained:
        slot = await slot_for(change, decision)
        if slot.is_taken_by_a_review:
            disposition = HELD
        else:
            decision, review = replace(decision, memory_id=slot.memory_id), Review(status="pending")
            encoded = encode(slot.memory_id, memory_text(answer, review))
            await retain(
                change, slot, decision, review, decision.grounds_end_at, (encoder, encoded)
            )

    # A follow-up means little without what it follows, so nothing is likened to it.
    matter = new.matter if key and not answer.follows else None
    logged = Logged(
        risk_level=answer.risk_level,
        outcome=answer.outcome,
        scopes=new.scopes,
        retention=disposition.reason,
        ruling=decision.lead.id if ruling else None,
        disclosure=ruling.disclosure if ruling else "whole",
        joined=matter.joined if matter else None,
        personal=decision.audience != SERVER_KEYS,
        asker_scopes=sorted(new.caller.named_scopes),
        grounds=[one.ground for one in grounds],
    )
    seen = seen_by(answer)
    seen.update((one.id, one.version, "missed") for one in new.missed)
    await insert_memories(change, answer.id, seen, grounds)
    state = await insert_decision(
        *(change, decision, logged, matter.name if matter else key),
        is_silent=finds_policy_silent(answer),
        needs_review=disposition.review_status == "pending",
    )
    if matter and not matter.is_repeat:
        await insert_wording(change, answer)
    return replace(decision, state=state).as_read_by(new.caller)


def seen_by(answer: Answer) -> set[tuple[str, int, MemoryPart]]:
    """Return the memory versions whose words an answer holds, and the part that each had."""
    cited = {(one.memory_id, one.version) for one in answer.citations}
    shown = {(entry.id, entry.version) for entry in answer.history}
    return {(*one, "cited" if one in cited else "shown") for one in cited | shown}
