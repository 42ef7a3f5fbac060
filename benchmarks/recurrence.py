"""Precision and recall of paraphrase recurrence, on model-labelled pairs of questions.

Each line of a set is a question, a paraphrase of it and a near miss. A near miss is scored against
the question, whose wording it keeps, and against the paraphrase, where it is harder to tell.
"""

import asyncio
import tempfile
from pathlib import Path
from typing import NamedTuple

from sentinel.decisions.matters.likeness import are_alike
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.settings import Settings
from sentinel.wiring import open_services

SETS = Path(__file__).with_name("recurrence_pairs")


class Score(NamedTuple):
    lines: int
    recall: float
    precision: float
    precision_when_reworded: float


async def would_join(embeddings: EmbeddingPool, one: str, other: str) -> bool:
    return are_alike(one, other, *await embeddings.similarities(one, [other]))


async def score(embeddings: EmbeddingPool, name: str) -> Score:
    lines = (SETS / f"{name}.txt").read_text("utf-8").splitlines()
    triples = [line.split(" | ") for line in lines if not line.startswith("#")]
    right, wrong, reworded = [
        sum([await would_join(embeddings, triple[one], triple[other]) for triple in triples])
        for one, other in ((0, 1), (0, 2), (1, 2))
    ]
    return Score(
        len(triples), right / len(triples), right / (right + wrong), right / (right + reworded)
    )


async def main(folder: Path) -> None:
    async with open_services(Settings(data_dir=str(folder))) as services:
        for path in sorted(SETS.glob("*.txt")):
            result = await score(services.encoding, path.stem)
            print(path.stem, {name: round(value, 3) for name, value in result._asdict().items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary).chmod(0o755)
        asyncio.run(main(Path(temporary) / "data"))
