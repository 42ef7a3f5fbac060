"""Which clauses an answer with no model quotes: the leading rules, and each record's gist."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.citations.check import CLOSELY_RELATED
from sentinel.schemas.decision import Citation
from sentinel.text.clauses import Clause
from sentinel.text.excerpts import ClauseMatch, ExcerptedMemory
from sentinel.text.words import content_stems

MOST_RULES = 3
# With no model to pass over it, a faint match would be quoted as if it mattered. The floor is
# for a short question, then a long one.
_LEAST_SIMILARITY = (0.3, 0.2)
_FEW_AND_MANY_WORDS = (4, 10)
_SHARE_OF_BEST = 0.7
_MARGIN_BEHIND = 0.1
_SHORT_RECORD_CHARACTERS = 500
_OPENING_CLAUSES = 3
# The headings and field names under which a record says how it stands, what was decided and why.
_LABELS = [
    re.compile(rf"(?:^|[:>] )(?:{names})(?:[:;] |$)", re.IGNORECASE)
    for names in ("status|resolution", "decision(?: outcome)?", "(?:root )?cause|rationale")
]
# Such a status adds nothing, and beside one sentence of a record it reads as approval of that.
_STANDS = re.compile(r"(?:^|[:;] )(?:accepted|approved)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Quote:
    """Neighbouring clauses of one memory, under one heading."""

    memory: ExcerptedMemory
    clauses: list[Clause]
    similarity: float = 0

    @property
    def text(self) -> str:
        """As a person reads it: on from its lead-in, and without markup."""
        lead_in = self.clauses[0].lead_in
        return f"{lead_in} {self._own_words()}" if lead_in else self._own_words()

    def citation(self) -> Citation:
        memory, first, last = self.memory, self.clauses[0], self.clauses[-1]
        return Citation(
            memory_id=memory.id,
            version=memory.version,
            quote=first.stored + "".join(one.gap + one.stored for one in self.clauses[1:]),
            claim=self.text,
            start=first.utf16_offset(first.start),
            end=last.utf16_offset(last.end),
            occurred_at=memory.occurred_at,
            support=1.0,
            review_status=memory.review_status,
            title=memory.shown_title,
            heading=first.heading,
            lead_in=first.lead_in,
            clause=self._own_words(),
        )

    def _own_words(self) -> str:
        words = self.clauses[0].text
        for clause in self.clauses[1:]:
            # A list's items and a record's fields often have no stop of their own.
            words += f"; {clause.text}" if words[-1].isalnum() else f" {clause.text}"
        return words


def by_length(question: str, short_and_long: tuple[float, float]) -> float:
    """A bar that slides with the number of different words in the question.

    One word in common lifts a short question's score far more than a long one's.
    """
    (few, many), (short, long) = _FEW_AND_MANY_WORDS, short_and_long
    words = min(max(few, len(set(content_stems(question)))), many)
    return short + (long - short) * math.log(words / few, many / few)


def leading_rules(question: str, history: Sequence[ExcerptedMemory]) -> list[Quote]:
    """The policy clauses that bear most on the question, best first, each wording once."""
    sources = [memory for memory in history if not memory.decision_id]
    best = max((memory.similarity for memory in sources), default=0)
    least = max(by_length(question, _LEAST_SIMILARITY), _SHARE_OF_BEST * best)
    # A rule goes ahead of the records only if it is close itself, or about as related as they are.
    to_rival = max((one.margin for one in sources if one.category != "policy"), default=-1)
    matches = [
        (match, memory)
        for memory in sources
        if memory.category == "policy"
        and (memory.similarity >= CLOSELY_RELATED or memory.margin >= to_rival - _MARGIN_BEHIND)
        for match in memory.matches
        if match.similarity >= least
    ]
    rules: list[Quote] = []
    said: set[str] = set()
    asked = set(content_stems(question))
    for match, memory in sorted(matches, key=lambda pair: -pair[0].similarity):
        clauses = _completed(match)
        wordings = {clause.statement.casefold() for clause in clauses}
        quote = Quote(memory, clauses, match.similarity)
        is_new = clauses and said.isdisjoint(wordings)
        if is_new and not any(_is_another_case(quote, rule, asked) for rule in rules):
            rules.append(quote)
            said |= wordings
            if len(rules) == MOST_RULES:
                break
    return rules


def best_of(record: ExcerptedMemory) -> list[Quote]:
    """A record's gist, around the clause that matched the question best."""
    matched = [match.clause for match in record.matches]
    return _gist(record, [*filter(_says_something, matched + record.clauses), *matched][:1])


def opening_of(record: ExcerptedMemory) -> list[Quote]:
    """A record's gist, from how it starts."""
    return _gist(record, list(filter(_says_something, record.clauses))[:_OPENING_CLAUSES])


def _completed(match: ClauseMatch) -> list[Clause]:
    """A statement by itself, or a lead-in with its items. A heading or a question says nothing."""
    clause = match.clause
    if clause.kind != "lead_in":
        return [clause] if _says_something(clause) else []
    run = [clause]
    for item in sorted(match.qualifiers, key=lambda one: one.position):
        if (
            item.position == run[-1].position + 1
            and item.lead_in
            and item.lead_in != clause.lead_in
        ):
            run.append(item)
    return run if len(run) > 1 else []


def _is_another_case(quote: Quote, better: Quote, asked: set[str]) -> bool:
    """Whether `better` is the row of the same table that the question names, as London to Paris."""
    row, named = quote.clauses[0], better.clauses[0]
    in_one_table = quote.memory is better.memory and row.heading == named.heading
    if not (in_one_table and row.kind == named.kind == "row"):
        return False
    return asked.intersection(content_stems(row.text)) < asked.intersection(
        content_stems(named.text)
    )


def _says_something(clause: Clause) -> bool:
    is_a_label = clause.kind in ("heading", "lead_in") or clause.text == clause.title
    return not (is_a_label or clause.text.endswith(("?", "？")))


def _gist(record: ExcerptedMemory, leading: list[Clause]) -> list[Quote]:
    """All of a ruling or a short record. Else `leading`, with the status, decision and cause."""
    statements = list(filter(_says_something, record.clauses)) or record.clauses[:1]
    if record.decision_id:
        chosen = record.clauses
    elif record.is_whole and len(record.text) <= _SHORT_RECORD_CHARACTERS:
        chosen = [
            *statements,
            *(one.clause for one in record.matches[:1] if one.clause.kind != "heading"),
        ]
    else:
        labelled = [_first_under(label, record.clauses) for label in _LABELS]
        chosen = [*(leading or statements[:1]), *filter(None, labelled)]
    quotes: list[Quote] = []
    for _, clause in sorted({clause.start: clause for clause in chosen}.items()):
        if quotes and _runs_on(quotes[-1].clauses[-1], clause):
            quotes[-1].clauses.append(clause)
        else:
            quotes.append(Quote(record, [clause]))
    return quotes


def _first_under(label: re.Pattern[str], clauses: list[Clause]) -> Clause | None:
    """The field with this label, or the sentence that opens the section with it."""
    for clause in clauses:
        is_labelled = label.search(clause.statement) or label.search(clause.heading or "")
        if is_labelled and clause.kind != "heading":
            # A section that opens with a list may be listing the options that it then rejects.
            return None if clause.text.endswith(":") or _STANDS.search(clause.text) else clause
    return None


def _runs_on(earlier: Clause, later: Clause) -> bool:
    same_setting = (earlier.heading, earlier.lead_in) == (later.heading, later.lead_in)
    return same_setting and later.position == earlier.position + 1
