"""Search a whole namespace for the words that are being erased. It is slow, and holds no lock."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import Struct, structs

from sentinel.audits.series import FINDING_MEMORY_PREFIX
from sentinel.db.database import Row, Transaction
from sentinel.decisions.erasing import read_records
from sentinel.decisions.grounds import Version
from sentinel.erasure.fields import texts_in
from sentinel.erasure.redaction import SourceWords
from sentinel.erasure.text_match import IsOrdinary, Repeats, Wording, WordRun, runs_by_piece
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.decision import Answer
from sentinel.schemas.review import GivenFeedback, Review
from sentinel.shares import giving_way

_ROWS_AT_ONCE = 50
# A name that more memories have, findings aside, is the organisation's and not the source's.
_MOST_SHARING_A_NAME = 10

# Everything that a writer or a reviewer put into a version.
_SOURCE_TEXTS = "array_remove(ARRAY[text, title, context, source, retraction_reason] || tags, NULL)"
_IS_FINDING = f"""(id LIKE '{FINDING_MEMORY_PREFIX}%' AND EXISTS (
    SELECT FROM audit_findings WHERE namespace = $1 AND memory_id = memories.id))"""
_OTHER_SOURCES = f"""
    SELECT id, {_SOURCE_TEXTS}, {_IS_FINDING} AS is_finding FROM memories
    WHERE namespace = $1 AND id <> ALL($2) AND decision_id IS NULL AND erased_at IS NULL
"""
_CHOSEN = "namespace = $1 AND ($2::text[] IS NULL OR {} = ANY($2))"
_OF_DECISIONS = _CHOSEN.format("decision_id")
_FINDINGS = f"""
    SELECT DISTINCT memory_id, claim, evidence FROM audit_findings
    WHERE {_CHOSEN.format("run_id")} AND claim IS NOT NULL
"""


def _written_in(kind: type[Struct]) -> Callable[[str], list[str]]:
    def written_by_people(stored: str) -> list[str]:
        record = codec.decode(stored, kind)
        if isinstance(record, Answer):
            record = structs.replace(record, history=[], citations=[])
        return [text.value for text in texts_in(record) if text.author in ("asked", "remark")]

    return written_by_people


def _of_a_failed_question(stored: str) -> list[str]:
    return [one.content for one in codec.decode(stored, Attempt).messages if one.role == "user"]


_REMARKS: dict[str, Callable[[str], list[str]]] = {
    f"SELECT decision_id, review FROM reviews WHERE {_OF_DECISIONS}": _written_in(Review),
    f"SELECT decision_id, feedback FROM feedback WHERE {_OF_DECISIONS}": _written_in(GivenFeedback),
}
_QUESTIONS: dict[str, Callable[[str], list[str]]] = {
    f"SELECT id, answer FROM decisions WHERE {_CHOSEN.format('id')}": _written_in(Answer),
    f"""SELECT decision_id, attempt FROM model_attempts WHERE {_OF_DECISIONS} AND NOT EXISTS (
            SELECT FROM decisions WHERE namespace = $1 AND id = decision_id
        )""": _of_a_failed_question,
}


class _OtherMemory(NamedTuple):
    id: str
    is_finding: bool
    runs: set[WordRun]


@dataclass
class Survey:
    """Where the source's words are.

    `unique_words` are the telling words that no other memory has. `quoting` and `mentioning` are
    decisions with a quotation and with one of those. `findings` maps the memory of each audit
    finding that has one of `in_findings` to all that it repeats. `names` are those of the source
    that few other memories have.
    """

    source: SourceWords = field(default_factory=SourceWords)
    is_finding: bool = False
    unique_words: Set[WordRun] = frozenset()
    in_findings: Set[WordRun] = frozenset()
    names: Set[WordRun] = frozenset()
    similar_memories: set[str] = field(default_factory=set)
    quoting: set[str] = field(default_factory=set)
    mentioning: set[str] = field(default_factory=set)
    findings: dict[str, set[WordRun]] = field(default_factory=dict)


async def survey_for_decisions(
    transaction: Transaction, decision_ids: Collection[str], is_ordinary: IsOrdinary
) -> Survey:
    """Find the remarks that have words of these questions: a reviewer reads more than a prompt."""
    answers = [one.answer for one in await read_records(transaction, decision_ids)]
    asked = Wording((one.value for one in texts_in(*answers) if one.author == "asked"), is_ordinary)
    survey = Survey()
    others = await _in_other_memories(transaction, [], asked.long_runs | asked.telling_words)
    shared = set[WordRun]().union(*(one.runs for one in others))
    survey.similar_memories = {one.id for one in others if _any_quotation(one.runs)}
    survey.source = SourceWords(
        quotations=asked.long_runs - shared, telling_words=asked.telling_words
    )
    survey.unique_words = asked.telling_words - shared
    await survey_records(transaction, survey)
    return survey


async def survey_for_memory(
    transaction: Transaction, versions: Collection[Version], is_ordinary: IsOrdinary
) -> Survey:
    """Find the words of one memory's versions, or of those of a finding and its rewordings."""
    memory_ids = list({memory_id for memory_id, _ in versions})
    texts = await transaction.column(
        f"""SELECT DISTINCT unnest({_SOURCE_TEXTS}) FROM memories
            WHERE namespace = $1 AND id = ANY($2)""",
        memory_ids,
    )
    # A run's evidence may never have reached the finding's memory.
    reported = await transaction.column(
        """SELECT DISTINCT unnest(array_remove(ARRAY[claim, evidence], NULL)) FROM audit_findings
           WHERE namespace = $1 AND memory_id = ANY($2)""",
        memory_ids,
    )
    titles = await transaction.column(
        "SELECT title FROM memories WHERE namespace = $1 AND id = ANY($2) AND title IS NOT NULL",
        memory_ids,
    )
    wording = Wording([*texts, *reported], is_ordinary)
    quotations, phrases, telling = await asyncio.to_thread(
        lambda: (wording.quotations, wording.phrases, wording.telling_words)
    )
    # An answer may name a memory by its title alone, however short.
    phrases = phrases | Wording(titles, is_ordinary).short_sentences
    survey = Survey(is_finding=bool(reported))
    others = await _in_other_memories(transaction, memory_ids, quotations | telling)
    in_sources = Counter(run for one in others if not one.is_finding for run in one.runs)
    # A quotation that another memory has too, such as a form's heading, is no sign of the source.
    shared = set(in_sources).union(*(one.runs for one in others if survey.is_finding))
    # Every finding's memory has the same words around what was reported.
    own = Wording(reported, is_ordinary) if reported else wording
    passages, names = await asyncio.to_thread(lambda: (own.quotations, own.names))
    survey.names = {name for name in names if in_sources[name] <= _MOST_SHARING_A_NAME}
    survey.similar_memories = {
        one.id
        for one in others
        if one.runs & survey.names
        or _any_quotation(one.runs & passages if one.is_finding else one.runs)
    }
    survey.source = SourceWords(frozenset(versions), quotations - shared, phrases, telling, titles)
    survey.unique_words = telling - shared
    survey.in_findings = quotations - in_sources.keys()
    await survey_records(transaction, survey)
    return survey


async def _in_other_memories(
    transaction: Transaction, memory_ids: list[str], sought: Set[WordRun]
) -> list[_OtherMemory]:
    """List the other memories' versions that have any of the sought runs."""
    found = _search(transaction, _OTHER_SOURCES, memory_ids, list, sought)
    return [_OtherMemory(row["id"], row["is_finding"], runs) async for row, runs in found]


async def survey_records(
    transaction: Transaction, survey: Survey, only: list[str] | None = None
) -> None:
    """Add the decisions and audit findings that have the source's words. `only` narrows by id."""
    sought = {*survey.source.quotations, *survey.unique_words}
    for sql, texts_of in (_REMARKS | _QUESTIONS if survey.source.versions else _REMARKS).items():
        async for row, runs in _search(transaction, sql, only, texts_of, sought):
            (survey.quoting if _any_quotation(runs) else survey.mentioning).add(row[0])
    if survey.in_findings or survey.names:
        own = {memory_id for memory_id, _ in survey.source.versions}
        async for memory_id, claim, evidence in _rows(transaction, _FINDINGS, only):
            if memory_id in own:
                continue
            if runs := _repeated_by_finding(survey, claim, evidence):
                survey.findings.setdefault(memory_id, set()).update(runs)
            # A run's evidence may never have reached the finding's memory.
            elif Repeats([survey.names]).within(filter(None, [evidence])):
                survey.similar_memories.add(memory_id)


def _repeated_by_finding(survey: Survey, claim: str, evidence: str | None) -> set[WordRun]:
    """Return what a finding repeats of the source, if it has a quotation.

    A scanner gives many findings one claim. So when the source is itself a finding, another
    repeats it only in its evidence, and in words that aren't its own claim.
    """
    texts, known = [claim, evidence or ""], [claim] if survey.is_finding else []
    quoted = Repeats([survey.in_findings], known).within(texts)
    return quoted and quoted | Repeats(survey.source.signs, known).within(texts)


def _any_quotation(runs: set[WordRun]) -> bool:
    return any(len(run) > 1 for run in runs)


async def _search(
    transaction: Transaction,
    sql: str,
    argument: object,
    texts_of: Callable[[Any], Iterable[str]],
    sought: Set[WordRun],
) -> AsyncIterator[tuple[Row, set[WordRun]]]:
    """Yield each row whose second column has any of the sought runs, with those runs."""
    lengths = {len(run) for run in sought}
    if sought:
        async for row in _rows(transaction, sql, argument):
            pieces = giving_way(runs_by_piece(texts_of(row[1]), lengths))
            if runs := {run async for piece in pieces for run in piece if run in sought}:
                yield row, runs


async def _rows(transaction: Transaction, sql: str, argument: object) -> AsyncIterator[Row]:
    cursor = await transaction.connection.cursor(sql, transaction.namespace, argument)
    while rows := await cursor.fetch(_ROWS_AT_ONCE):
        async for row in giving_way(rows):
            yield row
