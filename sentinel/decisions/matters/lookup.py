"""Find the earlier matter that a question belongs to, among those within its asker's scopes.

A matter groups different people's questions for reviewers. Its name never reaches an asker, and
a person's count doesn't go by it, since someone else's wording may link or part two of theirs.
"""

from dataclasses import dataclass
from itertools import islice

from sentinel.db.database import Database, Row
from sentinel.decisions.matters.likeness import are_alike, disagree
from sentinel.decisions.rows import IN_SCOPE
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.retention.identity import matter_hash
from sentinel.schemas import codec
from sentinel.schemas.caller import SERVER_KEYS, Caller
from sentinel.schemas.decision import Facts, Question
from sentinel.text.words import content_stems

LONGEST_PARAPHRASE = 600
_LATEST_FOR_A_TERM = 100
_MOST_CANDIDATES = 6
_MOST_COMPARED = 3
_LATEST_OF_A_PERSON = 100

# The same wording comes first, then those that share the most and the rarest words with it. The
# subqueries hide the array's size, without which each call would be planned afresh, and the
# namespace: one that is newer than the statistics would be taken for empty, and read whole. The
# term's subquery hashes each stem once, whatever the plan.
_CANDIDATES = f"""
    SELECT earlier.*, is_repeat FROM (
        SELECT decision_id, bool_or(at = 1) AS is_repeat
        FROM unnest((SELECT $4::text[])) WITH ORDINALITY AS asked (stem, at), LATERAL (
            SELECT decision_id, count(*) OVER () AS uses FROM (
                SELECT decision_id FROM wording_terms
                WHERE namespace = (SELECT $1::text)
                  AND term = (SELECT wording_term($3::text::jsonb, stem))
                ORDER BY decision_id DESC LIMIT {_LATEST_FOR_A_TERM}
            ) AS latest
        ) AS used
        GROUP BY decision_id ORDER BY is_repeat DESC, sum(1 / ln(uses + 9)) DESC, decision_id
    ) AS sharing, LATERAL (
        SELECT id, matter, incident_id, answer::json ->> 'question' AS question FROM decisions
        WHERE namespace = $1 AND id = decision_id AND {IN_SCOPE} LIMIT 1
    ) AS earlier
    LIMIT {_MOST_CANDIDATES}
"""
# A person's other wordings, each as a matter of its own.
_OWN_WORDINGS = f"""
    SELECT DISTINCT ON (question_key)
           question_key AS matter, incident_id, answer::json ->> 'question' AS question
    FROM (
        SELECT id, question_key, incident_id, answer FROM decisions
        WHERE namespace = $1 AND asked_by = $3 AND audience = $4 AND {IN_SCOPE}
        ORDER BY id DESC LIMIT {_LATEST_OF_A_PERSON}
    ) AS latest
    WHERE question_key <> $5 ORDER BY question_key, id
"""


@dataclass(frozen=True, kw_only=True)
class Matter:
    """A question's matter. It is named by the hash of its first question.

    `names` are all that count as this matter: askers who can't see each other each start one. For
    a person, they are the keys of their own questions that are alike.
    `joined` is the decision whose matter this takes, where that isn't its own wording's.
    """

    name: str
    names: list[str]
    joined: str | None
    is_repeat: bool


async def matter_of(
    database: Database, embeddings: EmbeddingPool, caller: Caller, question: Question
) -> Matter:
    """Find the matter of a repeat or a paraphrase, or start one."""
    facts, terms = wording_terms(question.question, question.facts)
    wording = terms[0]
    rows = await database.read(caller.namespace, _CANDIDATES, caller.scope_limit, facts, terms)
    repeats = [row for row in rows if row["is_repeat"]]
    fitting = repeats or await _paraphrases(embeddings, rows, question)
    name = fitting[0]["matter"] if fitting else wording
    counted = fitting
    if caller.audience != SERVER_KEYS:
        own = await _own_candidates(database, caller, question, wording)
        counted = await _paraphrases(embeddings, own, question)
    return Matter(
        name=name,
        names=sorted({wording, *(row["matter"] for row in counted)}),
        joined=None if name == wording else fitting[0]["id"],
        is_repeat=bool(repeats),
    )


def wording_terms(question: str, facts: Facts | None) -> tuple[str, list[str]]:
    """Return what a question is indexed by: its facts as JSON, then its hash and its stems."""
    return codec.encode(facts).decode(), [matter_hash(question, facts), *_stems(question)]


def _stems(question: str) -> set[str]:
    return set(content_stems(question)) if len(question) <= LONGEST_PARAPHRASE else set()


async def _own_candidates(
    database: Database, caller: Caller, question: Question, wording: str
) -> list[Row]:
    """Return a person's other wordings with these facts that share the most words with it."""
    rows = await database.read(
        caller.namespace, _OWN_WORDINGS, caller.scope_limit, caller.name, caller.audience, wording
    )
    stems = _stems(question.question)
    shared = [(len(stems & _stems(row["question"])), row) for row in rows]
    shared.sort(key=lambda one: -one[0])
    with_these_facts = (
        row
        for count, row in shared
        if count and row["matter"] == matter_hash(row["question"], question.facts)
    )
    return list(islice(with_these_facts, _MOST_CANDIDATES))


async def _paraphrases(embeddings: EmbeddingPool, rows: list[Row], question: Question) -> list[Row]:
    """Keep the candidates that are alike. One wording that disagrees rules its whole matter out."""
    asked, incident_id = question.question, question.incident_id
    ruled_out = {
        row["matter"]
        for row in rows
        if (incident_id and row["incident_id"] not in (None, incident_id))
        or disagree(asked, row["question"])
    }
    rows = [row for row in rows if row["matter"] not in ruled_out][:_MOST_COMPARED]
    similarities = await embeddings.similarities(asked, [row["question"] for row in rows])
    return [
        row
        for row, similarity in zip(rows, similarities, strict=True)
        if are_alike(asked, row["question"], similarity)
    ]
