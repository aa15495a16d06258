"""Any number of distinct memories for the speed runs, the same for every contestant.

Each joins two real sentences of LoCoMo. Its vector is the sum of theirs, so that a million memories need the model
only once a sentence. Queries are always embedded for real.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Size:
    name: str
    memories: int
    users: int = 1

    def user(self, memory: int) -> int:
        return memory % self.users + 1


SIZES = {
    size.name: size
    for size in (
        Size("1k", 1_000),
        Size("10k", 10_000),
        Size("100k", 100_000),
        Size("spread", 100_000, users=1_000),
        Size("1m", 1_000_000),
    )
}


class Corpus:
    def __init__(self, work: Path) -> None:
        self.sentences, self.vectors, self.words = pickle.loads((work / "sentences.pickle").read_bytes())

    def pairs(self, size: Size) -> Iterator[tuple[int, int]]:
        count = len(self.sentences)
        for number in np.random.default_rng(0).choice(count * count, size.memories, replace=False).tolist():
            yield divmod(number, count)

    def text(self, pair: tuple[int, int]) -> str:
        return f"{self.sentences[pair[0]]} {self.sentences[pair[1]]}"

    def vector(self, pair: tuple[int, int]) -> np.ndarray:
        total = self.vectors[pair[0]] + self.vectors[pair[1]]
        return total / np.linalg.norm(total)
