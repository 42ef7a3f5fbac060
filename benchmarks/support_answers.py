"""How many wrong answers the checks hold, and how many right ones. All are model-labelled.

    python -m benchmarks.support_answers [--show SET] [--fit] [--model NAME] [--cache FILE]

Each answer is checked as a model's would be, with the sections that it cites as its history. The
two handbooks are in ../shared/data/policies. The fresh answers are in support_answers.jsonl, where
a quote is a span of a file in ../shared/data/history.

`--fit` searches for the best marks on each handbook, and reports them on the other.
"""

import argparse
import asyncio
import json
from collections import Counter
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.support_reader import add_model_options, reader_for
from benchmarks.support_sentences import DATA
from sentinel.citations.check import check_assessment
from sentinel.decisions.entailment_checker import MARKS, EntailmentChecker
from sentinel.evaluation.answer_sets import OUTCOMES
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.decision import Question
from sentinel.text.clauses import clauses_overlapping, split_clauses
from sentinel.text.excerpts import ExcerptedMemory

HANDBOOKS = ("tts-handbook", "example-health")
TODAY = datetime(2026, 3, 4, tzinfo=UTC)
CANDIDATES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Case(NamedTuple):
    name: str
    fault: str | None
    answer: Assessment
    history: list[ExcerptedMemory]
    question: Question


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@cache
def document(path):
    text = path.read_text("utf-8")
    return text, split_clauses(text)


def case_of(name, row, question, folder):
    citations, shown = [], {}
    for cited in row["citations"]:
        text, clauses = document(folder / cited["file"])
        start = cited["span"][0] if "span" in cited else text.index(cited["quote"])
        end = cited["span"][1] if "span" in cited else start + len(cited["quote"])
        headings = {clause.heading for clause in clauses_overlapping(clauses, start, end)}
        shown.setdefault(cited["file"], set()).update(c for c in clauses if c.heading in headings)
        memory_id = f"policy-{list(shown).index(cited['file']) + 1}"
        citations.append(ClaimedCitation(memory_id, text[start:end], cited["claim"]))
    history = [memory_of(number, clauses) for number, clauses in enumerate(shown.values(), 1)]
    answer = Assessment(
        citations=citations,
        summary=row["summary"],
        risk_level="MEDIUM",
        confidence=0.8,
        recommendation=row["recommendation"],
        tradeoffs=[],
        governance_flags=[],
        outcome=OUTCOMES[row["verdict"]],
        conditions=row.get("conditions", []),
    )
    return Case(name, row["fault"], answer, history, Question(question=question))


def memory_of(number, clauses):
    return ExcerptedMemory(
        id=f"policy-{number}",
        version=1,
        text="",
        category="policy",
        status="active",
        recorded_at=TODAY,
        similarity=0.5,
        excerpt="",
        clauses=sorted(clauses, key=lambda clause: clause.start),
    )


def handbook_cases(handbook):
    folder = DATA / "policies" / handbook
    questions = {row["id"]: row["question"] for row in rows_of(folder / "questions.jsonl")}
    return [
        case_of(row["question_id"], row, questions[row["question_id"]], folder / "documents")
        for row in rows_of(folder / "answers.jsonl")
    ]


def fresh_cases():
    rows = rows_of(Path(__file__).with_suffix(".jsonl"))
    return [case_of(at, row, row["question"], DATA / "history") for at, row in enumerate(rows, 1)]


async def check(case, checker):
    return await check_assessment(
        case.answer, case.history, case.question, today=TODAY, checker=checker
    )


async def measure(cases, checker, show=False):
    """Each count, as a `Counter` of True and False."""
    counts = {name: Counter() for name in ("wrong held", "right held", "wrong proceed goes out")}
    for case in cases:
        checked = await check(case, checker)
        counts["wrong held" if case.fault else "right held"][checked.failed] += 1
        if case.fault:
            counts.setdefault(case.fault, Counter())[checked.failed] += 1
        if case.fault and case.answer.outcome == "proceed":
            counts["wrong proceed goes out"][checked.outcome == "proceed"] += 1
        if show and checked.failed != bool(case.fault):
            print(f"{case.name} {case.fault or 'right'}: {case.answer.summary}")
            for warning in checked.warnings:
                print(f"    {warning.detail} [{warning.sentence}] [{warning.clause}]")
    return counts


def report(name, counts):
    shares = (f"{what} {one[True]}/{one.total()}" for what, one in counts.items())
    print(f"{name}: {', '.join(shares)}")


async def fit(cases, reader):
    """Move each mark in turn to its best value, where holding a right answer costs two misses."""

    async def gain(marks):
        counts = await measure(cases, EntailmentChecker(reader, marks))
        return counts["wrong held"][True] - 2 * counts["right held"][True]

    marks = MARKS._make([0.5] * len(MARKS))
    for name in MARKS._fields:
        gains = {one: await gain(marks._replace(**{name: one})) for one in CANDIDATES}
        best = [value for value, one in gains.items() if one == max(gains.values())]
        marks = marks._replace(**{name: best[len(best) // 2]})
    return marks


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", choices=[*HANDBOOKS, "fresh"], help="list one set's mistakes")
    parser.add_argument("--fit", action="store_true")
    add_model_options(parser)
    options = parser.parse_args()
    sets = {name: handbook_cases(name) for name in HANDBOOKS} | {"fresh": fresh_cases()}
    with reader_for(options) as reader:
        for name, cases in sets.items():
            report(name, await measure(cases, EntailmentChecker(reader), name == options.show))
        for fitted, other in (HANDBOOKS, HANDBOOKS[::-1]) if options.fit else ():
            marks = await fit(sets[fitted], reader)
            counts = await measure(sets[other], EntailmentChecker(reader, marks))
            report(f"{other}, with {marks} from {fitted}", counts)


if __name__ == "__main__":
    asyncio.run(main())
