"""What a decision saw and rests on, against its sealed answer and its events."""

from collections.abc import Iterator

from sentinel.decisions.commit import seen_by
from sentinel.decisions.life_cycle import UPHELD, DecisionEvent, Logged, Reviewed
from sentinel.decisions.rows import StoredDecision
from sentinel.evidence.subjects import Fields

_SEEN = """
    FROM decision_memories AS seen LEFT JOIN memories
      ON memories.namespace = $1 AND memories.id = seen.memory_id AND memories.version = {}
    WHERE seen.namespace = $1 AND seen.decision_id = decisions.id
"""
# `surely_stood` leaves out a version that may have lapsed by the verdict, and come back since.
GROUND_COLUMNS = f"""
    ARRAY(SELECT (memory_id, seen.version, part)
          {_SEEN.format("seen.version")} AND part <> 'ground') AS seen,
    ARRAY(SELECT (memory_id, seen.version, span_start, span_end, is_historic, is_ruling,
                  (memories.version >= seen.version) IS TRUE)
          {_SEEN.format("ground_version")} AND part = 'ground') AS grounds,
    EXISTS(SELECT {_SEEN.format("seen.version")} AND NOT memories.scopes <@ decisions.scopes)
        AS saw_a_scope_it_lacks,
    ARRAY(SELECT memory_id {_SEEN.format("seen.version")} AND part = 'cited'
            AND memories.decision_id IS NULL AND (decisions.reviewed_at IS NULL OR (
                (stands_until <= decisions.reviewed_at) IS NOT TRUE
                AND NOT EXISTS (SELECT FROM reaffirmations WHERE namespace = $1
                                  AND serial = memories.serial AND at >= decisions.reviewed_at)
                AND NOT EXISTS (SELECT FROM memories AS later
                                WHERE namespace = $1 AND supersedes = seen.memory_id)))
    ) AS surely_stood
"""


def faults_in_grounds(
    row: Fields, decision: StoredDecision, events: list[DecisionEvent]
) -> Iterator[str]:
    answer, state = decision.answer, decision.state
    missed = {one.memory_id for one in answer.warnings if one.code == "policy_expired"}
    seen = {one for one in row["seen"] if one[2] in ("shown", "cited")}
    if seen != seen_by(answer) or missed != {one[0] for one in row["seen"] if one[2] == "missed"}:
        yield "The list of memories that it saw differs from its sealed history."

    grounds = {one[:4] for one in row["grounds"]}
    own = [
        one.grounds
        for one in events
        if isinstance(one, Logged) or (isinstance(one, Reviewed) and not one.ruling)
    ]
    recorded = own[-1]
    if recorded is not None:
        is_as_recorded = grounds == set(recorded)
    else:
        # Events from before format 0009 don't list them, so they are held to what was cited.
        cited = set() if state.ruling_id else set(row["surely_stood"])
        is_as_recorded = cited <= {memory_id for memory_id, *_ in grounds}
    is_ruled = state.last_verdict in UPHELD and not state.ruling_id
    if not is_as_recorded or not all(
        is_kept and is_ruling == is_ruled and (answer.options.is_about_the_past or not is_historic)
        for *_, is_historic, is_ruling, is_kept in row["grounds"]
    ):
        yield "It doesn't rest on the clauses that it cited, or that its reviewer saw."
