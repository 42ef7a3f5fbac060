"""Support checkers on the labelled pairs in ../shared/data/support, cross-validated.

    python -m benchmarks.support [--model FOLDER [--cache FILE]]

Pairs with the same claim share a fold. What is fitted on the other folds is the default's pass
mark, and the weights that blend the entailment model with it. The rules themselves are fixed.
"""

import argparse
import gzip
import json
import time
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.support_sentences import DATA, digest
from sentinel.citations.default import PASS_MARK, compare
from sentinel.citations.support import Claim, Support, unsupported
from sentinel.decisions.checkers import BLEND, Blend, blend_inputs, blended
from sentinel.evaluation.support import LabelledPair, score_verdicts
from sentinel.llm.entailment import Entailment, EntailmentModel

FOLDS = 5


class CachedModel(EntailmentModel):
    """Keeps its readings in a file, since they take minutes and the rules change more often."""

    def __init__(self, model, cache):
        super().__init__(model)
        self.cache = cache
        self.known = json.loads(cache.read_text()) if cache and cache.exists() else {}

    def read(self, premise, hypothesis):
        key = digest(f"{premise}\n{hypothesis}")
        if key not in self.known:
            started = time.thread_time()
            self.known[key] = [*super().read(premise, hypothesis), time.thread_time() - started]
        return Entailment(*self.known[key][:2])

    def seconds(self, premise, hypothesis):
        return self.known[digest(f"{premise}\n{hypothesis}")][2]

    def save(self):
        if self.cache:
            self.cache.write_text(json.dumps(self.known))


def add_model_options(parser):
    parser.add_argument("--model", help="an ONNX entailment model: see support_export.py")
    parser.add_argument("--cache", type=Path, help="a file for that model's readings")


def folds_of(pairs):
    """Claims are dealt out in turn, the most repeated first."""
    counts = Counter(pair.claim for pair in pairs)
    order = sorted(counts, key=lambda claim: (-counts[claim], claim))
    fold = {claim: at % FOLDS for at, claim in enumerate(order)}
    return [fold[pair.claim] for pair in pairs]


def cross_validated(pairs, cases, fit, judge):
    folds = folds_of(pairs)
    fitted = []
    for held in range(FOLDS):
        rows = [at for at, fold in enumerate(folds) if fold != held]
        fitted.append(fit([cases[at] for at in rows], [pairs[at].supported for at in rows]))
    return [judge(case, fitted[fold]) for case, fold in zip(cases, folds, strict=True)]


def by_rules(comparison, pass_mark):
    passes = not comparison.conflict and comparison.overlap >= pass_mark
    return Support(supported=passes, score=comparison.overlap)


def fit_pass_mark(comparisons, labels):
    def right(mark):
        verdicts = (by_rules(one, mark).supported for one in comparisons)
        return sum(verdict == label for verdict, label in zip(verdicts, labels, strict=True))

    return max((step / 20 for step in range(20)), key=right)


def by_blend(case, blend):
    conflict = case[0].plain_conflict
    return unsupported(conflict) if conflict else blended(*case, blend)


def fit_blend(cases, labels):
    """Logistic regression by Newton's method, on the pairs that reach the model."""
    reached = [at for at, (comparison, _) in enumerate(cases) if not comparison.plain_conflict]
    inputs = np.array([blend_inputs(*cases[at]) for at in reached], float)
    wanted = np.array(labels, float)[reached]
    weights, ridge = np.zeros(len(BLEND)), 0.02
    for _ in range(25):
        chance = 1 / (1 + np.exp(-inputs @ weights))
        curve = inputs.T * (chance * (1 - chance)) @ inputs + ridge * np.eye(len(weights))
        weights -= np.linalg.solve(curve, inputs.T @ (chance - wanted) + ridge * weights)
    return Blend(*weights.round(2).tolist())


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

    started = time.process_time()
    comparisons = [compare(Claim(text=pair.claim, passage=pair.source)) for pair in pairs]
    print(f"rules: {1000 * (time.process_time() - started) / len(pairs):.1f} ms of CPU a pair")
    verdicts = cross_validated(pairs, comparisons, fit_pass_mark, by_rules)
    show("default, cross-validated", pairs, verdicts)
    show("default, as shipped", pairs, [by_rules(one, PASS_MARK) for one in comparisons])
    if not options.model:
        return

    model = CachedModel(options.model, options.cache)
    readings = [model.read(pair.source, pair.claim) for pair in pairs]
    model.save()
    seconds = sum(model.seconds(pair.source, pair.claim) for pair in pairs)
    print(f"model: {1000 * seconds / len(pairs):.0f} ms of CPU a pair")
    cases = list(zip(comparisons, readings, strict=True))
    show("entailment, cross-validated", pairs, cross_validated(pairs, cases, fit_blend, by_blend))
    show("entailment, as shipped", pairs, [by_blend(case, BLEND) for case in cases])
    print("fitted on every pair:", fit_blend(cases, [pair.supported for pair in pairs]))


if __name__ == "__main__":
    main()
