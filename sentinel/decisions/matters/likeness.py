"""Whether two questions are one matter.

A ruling on a matter settles every question in it, so a doubt counts against. No sentence vector
has a say: "enable" and "disable", or Pune and Mumbai, are as close there as any paraphrase.
"""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from sentinel.decisions.matters.reading import Term, terms_of
from sentinel.retention.identity import matter_hash
from sentinel.schemas.decision import Facts

LONGEST_PARAPHRASE = 600
_FEWEST_TERMS = 2
_SIDES = (-1, 1)
_OPPOSED_ROLES = (
    *({"from", other} for other in ("to", "in", "given")),
    *({"by", other} for other in ("to", "of", "object")),
    {"of", "given"},
)
_TELLING_ROLES = frozenset(["from", "to", "by", "with"])


@dataclass(frozen=True)
class Wording:
    """`exact` is shared by repeats. `gist` is shared by paraphrases, and by a few that aren't."""

    exact: str
    gist: str
    terms: list[Term]


def wording_of(question: str, facts: Facts | None) -> Wording:
    exact = matter_hash(question, facts)
    terms = terms_of(question) if len(question) <= LONGEST_PARAPHRASE else []
    essential = sorted({term.key for term in terms if term.part in ("action", "subject")})
    if not essential or len(terms) < _FEWEST_TERMS:
        return Wording(exact, exact, [])
    gist = hashlib.sha256("\n".join([matter_hash("", facts), *essential]).encode()).hexdigest()
    return Wording(exact, gist, terms)


def are_alike(one: list[Term], other: list[Term]) -> bool:
    """For two questions with one gist."""
    only_one, only_other = _missing_from(other, one), _missing_from(one, other)
    if not all(term.is_optional for term in only_one + only_other):
        return False
    if {term.part for term in only_one} & {term.part for term in only_other}:
        return False
    if not (_means_as(one, other) and _means_as(other, one)):
        return False
    counts = Counter(term.key for term in one), Counter(term.key for term in other)
    shared = [key for key in counts[0] if counts[0][key] == counts[1][key] == 1]
    return not (_change_sides(one, other, shared) or _change_places(one, other, shared))


def _missing_from(terms: list[Term], wanted: list[Term]) -> list[Term]:
    keys = {term.key for term in terms}
    return [term for term in wanted if term.key not in keys]


def _means_as(terms: list[Term], others: list[Term]) -> bool:
    """One key links "move" and "share", through "transfer", but they have no meaning in common."""
    own, meant = _meanings(terms), _meanings(others)
    return all(
        meant[term.key].intersection(own[term.key] if term.is_optional else term.meanings)
        for term in terms
        if term.meanings and meant[term.key]
    )


def _meanings(terms: list[Term]) -> defaultdict[str, set[str]]:
    meanings: defaultdict[str, set[str]] = defaultdict(set)
    for term in terms:
        meanings[term.key].update(term.meanings)
    return meanings


def _change_sides(one: list[Term], other: list[Term], shared: list[str]) -> bool:
    """Such as "to Acme" against "from Acme", or "pay Acme" against "be paid by Acme"."""
    here, there = _roles(one), _roles(other)
    moves = [(here[key], there[key]) for key in shared if here[key] != there[key]]
    handed_over = {role for role, _ in moves} & {role for _, role in moves} & _TELLING_ROLES
    return bool(handed_over) or any(set(move) in _OPPOSED_ROLES for move in moves)


def _roles(terms: list[Term]) -> dict[str, str]:
    after_action = [False, *(term.part == "action" for term in terms)]
    return {
        term.key: term.role or ("object" if is_object else "")
        for term, is_object in zip(terms, after_action, strict=False)
    }


def _change_places(one: list[Term], other: list[Term], shared: list[str]) -> bool:
    """Such as "EU data in the US" against "US data in the EU"."""
    is_action = {term.key: term.part == "action" for term in one}
    orders = ([term.key for term in terms if term.key in shared] for terms in (one, other))
    moved = [key for key, instead in zip(*orders, strict=True) if key != instead]
    # Where more than two have moved, the sentence was rebuilt, and its ends say nothing.
    names_agents = all(any(term.role == "by" for term in terms) for terms in (one, other))
    edge = "" if len(moved) > len(_SIDES) or names_agents else None
    for side in _SIDES:
        here, there = _neighbours(one, shared, side), _neighbours(other, shared, side)
        for x, y in combinations([key for key in shared if here[key] != there[key]], 2):
            is_telling = is_action[x] == is_action[y] and edge not in (here[x], here[y])
            if is_telling and here[x] == there[y] and here[y] == there[x]:
                return True
    return False


def _neighbours(terms: list[Term], shared: list[str], side: int) -> dict[str, str]:
    row, role = [""], ""
    for term in terms:
        if term.role and term.role != role:
            row.append(f"<{term.role}>")
        role = term.role
        if term.key in shared or term.part == "light verb":
            row.append(term.key)
    row.append("")
    return {key: row[at + side] for at, key in enumerate(row[1:-1], 1)}
