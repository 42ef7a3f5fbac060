"""The sealed records that hang from a decision: its reviews, feedback and calls to the model."""

from collections.abc import Iterator
from functools import partial

from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import RecordKind, Subject, altered, check_seal, digest_sql


def _check(name: str, first_kind: str, counter: str, decision: Subject) -> Iterator[Problem]:
    # A repeat's verdict is sealed once, with the decision that was ruled on.
    sealing = [one for one in decision.events if not one.detail.get("ruling")]
    firsts = {one.detail[counter]: one for one in sealing if one.kind == first_kind}
    resealed = {
        one.detail["number"]: one for one in decision.events if one.detail.get("record") == name
    }
    rows = {row["number"]: row for row in decision.rows}
    for number in sorted(firsts.keys() | rows.keys()):
        record = f"{name} {number} of decision {decision.id}"
        first, row = firsts.get(number), rows.get(number)
        yield from check_seal(record, resealed.get(number, first), row)
        if first and row and name == "attempt":
            if not set(row["scopes"]) >= set(first.detail["scopes"]):
                yield altered(record, first.number, "It has lost a scope that it was logged with.")
            if row["memory_ids"] != first.detail["memory_ids"]:
                yield altered(record, first.number, "It lists other memories than it was shown.")


def _kind(name: str, table: str, first_kind: str, counter: str, more: str = "") -> RecordKind:
    return RecordKind(
        name=f"{name} of decision",
        event_kinds=(first_kind, "decision.redacted"),
        rows=f"""SELECT decision_id AS subject, {counter} AS number, {digest_sql(name)} AS digest
                 {more} FROM {table} WHERE namespace = $1""",
        check=partial(_check, name, first_kind, counter),
    )


ATTACHMENTS = (
    _kind("review", "reviews", "decision.reviewed", "revision"),
    _kind("feedback", "feedback", "decision.feedback", "number"),
    _kind("attempt", "model_attempts", "model.attempted", "number", ", scopes, memory_ids"),
)
