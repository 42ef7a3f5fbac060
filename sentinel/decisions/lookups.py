"""A question that only asks what one record says. It needs no judgement, and so no model."""

import re
from dataclasses import replace
from typing import TypeVar

from sentinel.decisions.precedent.engine import QuotedAssessment, accounts_of
from sentinel.decisions.precedent.quotes import best_of, opening_of
from sentinel.decisions.precedent.rating import risk_rank
from sentinel.memory.entities import is_id_of, is_labelled
from sentinel.prompting.prompt import date_order
from sentinel.recall.service import History
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.memory import Recalled
from sentinel.text.entities import mention_of
from sentinel.text.excerpts import ExcerptedMemory
from sentinel.text.identifiers import IDENTIFIER

_Memory = TypeVar("_Memory", bound=Recalled)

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

    def names_it(memory: Recalled) -> bool:
        texts = [memory.text, memory.excerpt, *(passage.text for passage in memory.passages)]
        is_labelled_so = is_labelled(mention, memory.id, memory.incident_id, memory.tags)
        return is_labelled_so or any(map(mention.search, texts))

    def naming(memories: list[_Memory]) -> list[_Memory]:
        itself = [memory for memory in memories if is_id_of(mention, memory.id)]
        return itself or list(filter(names_it, memories))

    evidence = [memory for memory in history.memories if not memory.is_unreviewed]
    return replace(history, memories=naming(evidence)[:_MOST_QUOTED], missed=naming(history.missed))


def assess_lookup(reference: str, records: list[ExcerptedMemory]) -> QuotedAssessment:
    """Quote how the record opens, or where other records name it."""
    is_found = any(is_id_of(mention_of(reference), record.id) for record in records)
    gist = opening_of if is_found else best_of
    quotes = [quote for record in sorted(records, key=date_order) for quote in gist(record)]
    lines = accounts_of(quotes)
    if not is_found:
        opening = "These records name" if records else "No record in force names"
        lines.insert(0, f"{opening} {reference}.")
    gravest = max(records, key=risk_rank, default=None)
    assessment = Assessment(
        citations=[],
        summary="\n".join(lines),
        risk_level=(gravest and gravest.risk_level) or "UNKNOWN",
        confidence=0.9 if records else 0.0,
        recommendation=f"The timeline of {reference} lists every record that names it, "
        "expired and superseded ones too.",
        tradeoffs=[],
        governance_flags=[],
    )
    return QuotedAssessment(assessment, [quote.citation() for quote in quotes])
