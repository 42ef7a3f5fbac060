"""Which clauses an answer with no model quotes: the leading rules, and each record's gist."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.schemas.decision import Citation
from sentinel.text.clauses import Clause
from sentinel.text.excerpts import ClauseMatch, ExcerptedMemory

MOST_RULES = 3
LEAST_SIMILARITY = 0.3
_SHARE_OF_BEST = 0.6
_RULE_BONUS = 0.03
_SHORT_RECORD_CHARACTERS = 500
_OPENING_CLAUSES = 3
# How English forbids, requires or reserves something. Without a model, nothing else can tell.
_RESTRICTS = re.compile(
    r"\b(?:must|shall|should|cannot|never|only|(?:may|can|do|will|is|are) not|(?:can|don|won)['’]t"
    r"|no \w+(?: \w+)? (?:may|can|is|are)|needs? to|ha(?:ve|s) to|prohibit\w*|forbid\w*|requir\w+"
    r"|mandatory|approv\w+|authori[sz]\w+|permission)\b",
    re.IGNORECASE,
)
# The headings and field names under which a record says how it stands, what was decided and why.
_LABELS = [
    re.compile(rf"(?:^|[:>] )(?:{names})(?:[:;] |$)", re.IGNORECASE)
    for names in ("status|resolution", "decision(?: outcome)?", "(?:root )?cause|rationale")
]


@dataclass(frozen=True)
class Quote:
    """Neighbouring clauses of one memory, under one heading and lead-in."""

    memory: ExcerptedMemory
    clauses: list[Clause]

    @property
    def text(self) -> str:
        """As a person reads it: on from its lead-in, and without markup."""
        first, *rest = self.clauses
        return " ".join([first.statement, *(clause.text for clause in rest)])

    def citation(self) -> Citation:
        memory, first, last = self.memory, self.clauses[0], self.clauses[-1]
        return Citation(
            memory_id=memory.id,
            version=memory.version,
            quote=first.stored if first is last else memory.text[first.start : last.end],
            claim=self.text,
            start=first.utf16_offset(first.start),
            end=last.utf16_offset(last.end),
            occurred_at=memory.occurred_at,
            support=1.0,
            review_status=memory.review_status,
            title=memory.shown_title,
            heading=first.heading,
            lead_in=first.lead_in,
        )


def restricts(clause: Clause) -> bool:
    """Whether a clause forbids something, requires it or makes it need approval."""
    return bool(_RESTRICTS.search(clause.statement))


def leading_rules(history: Sequence[ExcerptedMemory]) -> list[Quote]:
    """The policy clauses that bear most on the question, best first, each wording once."""
    best = max((one.similarity for one in history if not one.decision_id), default=0)
    least = max(LEAST_SIMILARITY, _SHARE_OF_BEST * best)
    matches = [
        (match, memory)
        for memory in history
        if memory.category == "policy"
        for match in memory.matches
        if match.similarity >= least and _says_something(match.clause)
    ]
    rules: dict[str, Quote] = {}
    for match, memory in sorted(matches, key=lambda pair: -_promise(pair[0])):
        rules.setdefault(match.clause.statement.casefold(), Quote(memory, [match.clause]))
    return list(rules.values())[:MOST_RULES]


def best_of(record: ExcerptedMemory) -> list[Quote]:
    """A record's gist, around the clause that matched the question best."""
    matched = [match.clause for match in record.matches]
    return _gist(record, [*filter(_says_something, matched + record.clauses), *matched][:1])


def opening_of(record: ExcerptedMemory) -> list[Quote]:
    """A record's gist, from how it starts."""
    return _gist(record, list(filter(_says_something, record.clauses))[:_OPENING_CLAUSES])


def _promise(match: ClauseMatch) -> float:
    return match.similarity + _RULE_BONUS * restricts(match.clause)


def _says_something(clause: Clause) -> bool:
    is_a_label = clause.kind in ("heading", "lead_in") or clause.text == clause.title
    return not (is_a_label or clause.text.endswith(("?", "？")))


def _gist(record: ExcerptedMemory, leading: list[Clause]) -> list[Quote]:
    """All of a ruling or a short record. Else `leading`, with the status, decision and cause."""
    statements = list(filter(_says_something, record.clauses)) or record.clauses[:1]
    if record.decision_id or (record.is_whole and len(record.text) <= _SHORT_RECORD_CHARACTERS):
        chosen = statements
    else:
        labelled = [_first_under(label, record.clauses) for label in _LABELS]
        chosen = [*(leading or statements[:1]), *filter(None, labelled)]
    quotes: list[Quote] = []
    for _, clause in sorted({clause.start: clause for clause in chosen}.items()):
        if quotes and record.is_whole and _runs_on(quotes[-1].clauses[-1], clause):
            quotes[-1].clauses.append(clause)
        else:
            quotes.append(Quote(record, [clause]))
    return quotes


def _first_under(label: re.Pattern[str], clauses: list[Clause]) -> Clause | None:
    for clause in clauses:
        is_labelled = label.search(clause.statement) or label.search(clause.heading or "")
        if is_labelled and clause.kind != "heading" and not clause.text.endswith(":"):
            return clause
    return None


def _runs_on(earlier: Clause, later: Clause) -> bool:
    same_setting = (earlier.heading, earlier.lead_in) == (later.heading, later.lead_in)
    return same_setting and later.position == earlier.position + 1
