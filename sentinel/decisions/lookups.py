"""A question that only asks what one record says. It needs no judgement, and so no model."""

import re

from sentinel.citations.identifiers import IDENTIFIER
from sentinel.decisions.precedent.passages import opening_of
from sentinel.decisions.precedent.rating import rank
from sentinel.decisions.precedent.wording import accounts_of
from sentinel.memory.entities import is_id_of, is_labelled
from sentinel.prompting.prompt import date_order
from sentinel.recall.service import History
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.memory import Recalled
from sentinel.text.entities import mention_of

_LONGEST_LOOKUP = 250
_MOST_QUOTED = 5
_PERIOD = re.compile(r"[\d.-]+|(?:\d{4}-?)?[QH][1-4]|FY-?\d+", re.IGNORECASE)
_LOOKUP = re.compile(
    r"(?:(?:please|can you|could you|remind me),? )*"
    r"(?:(?:what(?:['’]s| is| was| does| did| happened (?:in|with))?|tell me about|show(?: me)?"
    r"|describe|look ?up|find|summari[sz]e|(?:a )?(?:summary|details) (?:of|for|on)) )?"
    r"(?:the )?(?:(?:finding|incident|policy|control|decision|risk|ticket|issue|record|memory) )?"
    rf"(?P<reference>(?:{IDENTIFIER.pattern})(?:\.\w+)?)"
    r"(?: (?:(?:was |is )?(?:all )?about|says?|cover|state|require))?(?:,? (?:again|please))?"
    r"[ ?.!]*",
    re.IGNORECASE,
)


def looked_up(question: str) -> str | None:
    """The reference in "What was GY24-011 about?"; None for "Why did we accept GY24-011?"."""
    found = len(question) <= _LONGEST_LOOKUP and _LOOKUP.fullmatch(" ".join(question.split()))
    reference = found["reference"] if found else ""
    is_a_code = any(map(str.isdigit, reference)) and not _PERIOD.fullmatch(reference)
    return reference if is_a_code else None


def narrowed_to(reference: str, history: History) -> History:
    """The record itself if it is there, or else those that name it. A near id is no answer."""
    mention = mention_of(reference.lstrip("#"))

    def naming(memories: list[Recalled]) -> list[Recalled]:
        return [one for one in memories if is_id_of(mention, one.id)] or [
            one
            for one in memories
            if is_labelled(mention, one.id, one.incident_id, one.tags) or mention.search(one.text)
        ]

    evidence = [memory for memory in history.memories if not memory.is_unreviewed]
    return History(naming(evidence)[:_MOST_QUOTED], naming(history.missed), history.query)


def assess_lookup(reference: str, records: list[Recalled]) -> Assessment:
    quoted = [opening_of(record) for record in sorted(records, key=date_order)]
    gravest = max(records, key=rank, default=None)
    sentences = accounts_of(quoted)
    if not any(is_id_of(mention_of(reference), record.id) for record in records):
        opening = "These records name" if records else "No record in force names"
        sentences.insert(0, f"{opening} {reference}.")
    return Assessment(
        summary=" ".join(sentences),
        risk_level=(gravest and gravest.risk_level) or "UNKNOWN",
        confidence=0.9 if records else 0.0,
        recommendation=f"The timeline of {reference} lists every record that names it, "
        "expired and superseded ones too.",
        tradeoffs=[],
        governance_flags=[],
        citations=[
            ClaimedCitation(memory_id=one.memory.id, quote=quote, claim=quote)
            for one in quoted
            for quote in one.quotes
        ],
    )
