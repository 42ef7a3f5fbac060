"""The claim check on the labelled pairs in ../shared/data/support, cross-validated.

    python -m benchmarks.support [--model NAME] [--cache FILE]

Pairs with the same claim share a fold. What is fitted on the other folds is the pass mark.
"""

import argparse
import asyncio
import gzip
from collections import Counter

import msgspec

from benchmarks.support_reader import add_model_options, reader_for
from benchmarks.support_sentences import DATA
from sentinel.citations.support import read_claim, unsupported
from sentinel.decisions.entailment_checker import PASS_MARK, claim_support
from sentinel.evaluation.support import LabelledPair, score_verdicts

FOLDS = 5


def folds_of(pairs):
    """Claims are dealt out in turn, the most repeated first."""
    counts = Counter(pair.claim for pair in pairs)
    order = sorted(counts, key=lambda claim: (-counts[claim], claim))
    fold = {claim: at % FOLDS for at, claim in enumerate(order)}
    return [fold[pair.claim] for pair in pairs]


def verdict(case, pass_mark):
    claim, reading = case
    return unsupported("") if claim.conflict else claim_support(reading, pass_mark)


def fit_pass_mark(labelled):
    def right(mark):
        return sum(verdict(case, mark).supported == pair.supported for pair, case in labelled)

    return max((step / 20 for step in range(1, 20)), key=right)


def cross_validated(pairs, cases):
    rows = list(zip(folds_of(pairs), pairs, cases, strict=True))
    marks = [fit_pass_mark([row[1:] for row in rows if row[0] != held]) for held in range(FOLDS)]
    print("pass marks, by fold:", marks)
    return [verdict(case, marks[fold]) for fold, _, case in rows]


def show(name, pairs, verdicts):
    report = score_verdicts(pairs, verdicts)
    print(
        f"{name:28} balanced accuracy {report.balanced_accuracy:.3f}, false accepts "
        f"{report.false_accepts}/{report.unsupported}, false rejects "
        f"{report.false_rejects}/{report.supported}"
    )
    accepted = (f"{label} {one.accepted}/{one.pairs}" for label, one in report.by_label.items())
    print(f"{'':28} accepted: {', '.join(sorted(accepted))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_options(parser)
    options = parser.parse_args()
    with gzip.open(DATA / "support/pairs.jsonl.gz") as file:
        pairs = [msgspec.json.decode(line, type=LabelledPair) for line in file]

    with reader_for(options) as reader:
        readings = asyncio.run(reader.read([(pair.source, pair.claim) for pair in pairs]))
    cases = [
        (read_claim(pair.claim, pair.source), reading)
        for pair, reading in zip(pairs, readings, strict=True)
    ]
    show("cross-validated", pairs, cross_validated(pairs, cases))
    show("as shipped", pairs, [verdict(case, PASS_MARK) for case in cases])


if __name__ == "__main__":
    main()
