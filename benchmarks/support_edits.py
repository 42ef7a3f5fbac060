"""A support check on minimal edits and rewordings of real sentences. Labels are model-labelled.

    python -m benchmarks.support_edits [--show PART] [--model NAME] [--cache FILE]

Edits are made by the rules below. Rewordings are in support_claims.jsonl, where a claim is a list
of its own words and of [start, end] spans of the sentence that a digest names.
"""

import argparse
import asyncio
import json
import random
import re
from collections import defaultdict
from pathlib import Path

from benchmarks.support_reader import add_model_options, reader_for
from benchmarks.support_sentences import real_sentences
from sentinel.citations.support import read_claim, support_of
from sentinel.decisions.entailment_checker import EntailmentChecker

EDITS_BY_EACH_RULE = 50
RECORD = "This is incident INC-2041, of 4 March 2026."
MONTHS = "January February March April May June July August September October November December"
NUMBERS = "two three four five six seven eight nine ten twelve twenty"
UNITS = "minute hour day week month year"
PERIODS = "daily weekly monthly quarterly annually"
NAMES = "Globex Initech Contoso Lakeside Okafor Brussels Oracle Sterling"
ACRONYMS = "FTC NHS GCP LDAP SEC"
OPPOSITES = (
    "before/after increased/decreased encrypted/unencrypted authorized/unauthorized "
    "internal/external public/private enabled/disabled included/excluded approved/rejected "
    "allows/prevents minimum/maximum secure/insecure successful/unsuccessful higher/lower "
    "trusted/untrusted added/removed physical/logical inbound/outbound"
)


def another(listed):
    return lambda found, rng: rng.choice([one for one in listed.split() if one != found[0]])


def one_of(listed):
    return rf"\b(?:{'|'.join(listed.split())})"


def another_figure(found, rng):
    figure = int(found[0].replace(",", ""))
    changed = rng.choice([figure + 1, figure * 2, figure * 10])
    return f"{changed:,}" if "," in found[0] else str(changed)


def swap(pairs):
    halves = [pair.split("/") for pair in pairs.split()]
    opposite = dict(halves) | {b: a for a, b in halves}
    return one_of(" ".join(opposite)) + r"\b", lambda found, _: opposite[found[0]]


RULES = {
    "number": [
        (r"(?<= )[1-9]\d{0,2}(?:,\d{3})*(?= [a-z])", another_figure),
        (one_of(NUMBERS) + "(?= )", another(NUMBERS)),
    ],
    "unit": [
        (rf"(?<=\d[ -]){one_of(UNITS)}|{one_of(UNITS)}(?=s\b)", another(UNITS)),
        (one_of(PERIODS), another(PERIODS)),
        (r"\ban annual\b", lambda _, rng: f"a {rng.choice(['weekly', 'monthly', 'quarterly'])}"),
    ],
    "date": [
        (one_of(MONTHS) + r"(?= \d)", another(MONTHS)),
        (r"\b20[012]\d\b", lambda found, rng: str(int(found[0]) + rng.choice([-1, 1]))),
        (r"(?<= )[12]?\d(?=, 20)", lambda found, _: str(int(found[0]) + 1)),
    ],
    "name": [
        (r"(?<=[a-z,] )[A-Z][a-z]{3,}\b(?! \d)|^Tailscale", another(NAMES)),
        (r"\b[A-Z]{3,4}\b", another(ACRONYMS)),
    ],
    "negation": [
        (r"(?<=[a-z])(?<! or) (?:not|never)\b(?! only| limited)", lambda *_: ""),
        (r"\b(?:was|were|is|are|must|will|can|should)\b(?! no)", lambda f, _: f"{f[0]} not"),
    ],
    "obligation": [swap("must/may"), swap("required/optional")],
    "opposite": [swap(OPPOSITES)],
}


def minimal_edits(sentences, rng):
    """Each rule makes one change to each of a sample of the sentences that it fits."""
    for kind, rules in RULES.items():
        for pattern, change in rules:
            fitting = [sentence for sentence in sentences if re.search(pattern, sentence)]
            for sentence in rng.sample(fitting, min(len(fitting), EDITS_BY_EACH_RULE)):
                found = rng.choice(list(re.finditer(pattern, sentence)))
                edited = sentence[: found.start()] + change(found, rng) + sentence[found.end() :]
                yield f"edit: {kind}", sentence, edited, False


def rewordings(sentences):
    lines = Path(__file__).with_name("support_claims.jsonl").read_text().splitlines()
    for row in map(json.loads, lines):
        sentence = sentences[row["sentence"]]
        claim = "".join(p if isinstance(p, str) else sentence[p[0] : p[1]] for p in row["claim"])
        kind = "fair paraphrase" if row["supported"] else "reworded and wrong"
        yield f"{row['part']}: {kind}", sentence, claim, row["supported"]


def cases():
    sentences = {key: one for group in real_sentences().values() for key, one in group.items()}
    return [*minimal_edits(list(sentences.values()), random.Random(0)), *rewordings(sentences)]


async def measure(checker, show):
    right = defaultdict(list)
    for kind, sentence, claim, supported in cases():
        (support,) = await support_of([read_claim(claim, sentence, context=RECORD)], checker)
        right[kind].append(support.supported == supported)
        if kind.startswith("edit"):
            right["all edits"].append(support.supported == supported)
        if show and kind.startswith(show) and support.supported != supported:
            print(f"{kind}: {sentence}\n  -> {claim}\n  {support.score:.2f} {support.detail}")
    for kind, marks in sorted(right.items()):
        print(f"{kind:30} {sum(marks):4}/{len(marks):<4} right, {sum(marks) / len(marks):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--show", choices=["edit", "tuning", "held_out"], help="list one part's mistakes"
    )
    add_model_options(parser)
    options = parser.parse_args()
    with reader_for(options) as reader:
        asyncio.run(measure(EntailmentChecker(reader), options.show))


if __name__ == "__main__":
    main()
