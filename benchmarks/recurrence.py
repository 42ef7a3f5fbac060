"""Precision and recall of paraphrase recurrence, on model-labelled pairs of questions.

Each line of a set is a question, a paraphrase of it and a near miss, which makes two pairs.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

from sentinel.decisions.matters.likeness import are_alike, wording_of

SETS = Path(__file__).with_name("recurrence_pairs")


class Pair(NamedTuple):
    first: str
    second: str
    is_same_matter: bool


class Score(NamedTuple):
    precision: float
    recall: float
    wrong: list[Pair]


def pairs_of(name: str) -> list[Pair]:
    lines = (SETS / f"{name}.txt").read_text("utf-8").splitlines()
    triples = [line.split(" | ") for line in lines if not line.startswith("#")]
    return [
        pair
        for question, paraphrase, near_miss in triples
        for pair in (Pair(question, paraphrase, True), Pair(question, near_miss, False))
    ]


def would_join(first: str, second: str) -> bool:
    one, other = wording_of(first, None), wording_of(second, None)
    return one.gist == other.gist and are_alike(one.terms, other.terms)


def score(pairs: list[Pair]) -> Score:
    joined = [pair for pair in pairs if would_join(pair.first, pair.second)]
    rightly = sum(pair.is_same_matter for pair in joined)
    return Score(
        precision=rightly / len(joined),
        recall=rightly / sum(pair.is_same_matter for pair in pairs),
        wrong=[pair for pair in pairs if pair.is_same_matter != (pair in joined)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wrong", action="store_true", help="List the pairs judged wrongly.")
    lists_wrong = parser.parse_args().wrong
    for path in sorted(SETS.glob("*.txt")):
        pairs = pairs_of(path.stem)
        started = time.process_time()
        result = score(pairs)
        each_ms = (time.process_time() - started) * 1000 / (2 * len(pairs))
        print(
            f"{path.stem}: {len(pairs)} pairs, precision {result.precision:.3f}, "
            f"recall {result.recall:.3f}, {each_ms:.2f} ms of CPU a question"
        )
        for pair in result.wrong if lists_wrong else ():
            print(
                f"  {'missed' if pair.is_same_matter else 'JOINED'}: {pair.first} | {pair.second}"
            )


if __name__ == "__main__":
    main()
