"""The memories of one scope, held in memory and searched exactly."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessons.recall import ranking
from lessons.recall.matrix import Matrix, with_room
from lessons.recall.postings import Postings
from lessons.recall.query import Filter, Probe
from lessons.recall.ranking import Candidates
from lessons.recall.vectors import Floats, Packed

NEVER = 2**63 - 1


class Row(NamedTuple):
    """One version of a memory. Times are microseconds since 1970."""

    id: int
    terms: bytes
    vectors: Packed | None
    since: int = 0
    superseded: int = NEVER
    expires: int = NEVER
    model: str = ""  # that made the vectors
    record: bytes = b""  # what a hit shows of it, from `hits.records`


class Shard:
    """Not safe to share between threads without a lock."""

    def __init__(self) -> None:
        self.size = 0
        self._positions: dict[int, int] = {}
        self._postings = Postings()
        self._words: list[bytes] = []
        self._word_bytes = 0
        self._records: dict[int, bytes] = {}
        self._record_bytes = 0
        self._unembedded: set[int] = set()
        self._ids = np.empty(0, np.int64)
        self._since = np.empty(0, np.int64)
        self._until = np.empty(0, np.int64)
        self._served_until = np.empty(0, np.int64)  # zero once superseded, whatever another machine's clock said
        self._brevity = np.empty(0, np.float32)
        self._matrix = Matrix()  # each row's first passage
        self._further = _FurtherPassages()

    @property
    def nbytes(self) -> int:
        vectors = self._matrix.nbytes + self._further.matrix.nbytes + self._word_bytes
        return 3000 + 300 * self.size + vectors + self._postings.nbytes + self._record_bytes

    def update(self, batches: Iterable[list[Row]]) -> None:
        """Add rows, or take in what has become of them: their vectors, and the end of their time."""
        for rows in batches:
            fresh = [row for row in rows if row.id not in self._positions]
            self._postings.add(self.size, [row.terms for row in fresh])
            self._append(fresh)
            at = [self._positions[row.id] for row in rows]
            self._until[at] = [min(row.superseded, row.expires) for row in rows]
            self._served_until[at] = [row.expires if row.superseded == NEVER else 0 for row in rows]
            self._embed({i: row.vectors for i, row in zip(at, rows, strict=True) if row.vectors})
            for row in rows:
                self._record_bytes += len(row.record) - len(self._records.pop(row.id, b""))
                if row.record:
                    self._records[row.id] = row.record

    def records(self, ids: Iterable[int]) -> dict[int, bytes]:
        return {id_: self._records[id_] for id_ in ids if id_ in self._records}

    def counts(self, terms: list[int]) -> list[int]:
        return [len(rows) for rows in self._postings.rows(terms)]

    def newest(self, only: Filter, count: int) -> list[int]:
        return np.sort(self._ids[: self.size][self._allowed(only)])[-count:].tolist()

    def candidates(self, probe: Probe, only: Filter, count: int) -> Candidates | None:
        coverage = np.zeros(self.size, np.float32)
        for rows, weight in zip(self._postings.rows(probe.terms), probe.term_weights, strict=True):
            np.add.at(coverage, rows, np.float32(weight))
        if probe.vector is None:
            cosines, scores = coverage, coverage * self._brevity[: self.size]
            best = _best_allowed(scores, self._allowed(only) & (coverage > 0), count)
        else:
            cosines = self._cosines(probe.vector, probe.vector_scale)
            if self._unembedded:
                at = np.fromiter(self._unembedded, np.int64)
                cosines[at] = ranking.assumed_cosines(coverage[at])
            scores = ranking.first_pass(probe, cosines, coverage)
            best = self._best_by_vector(scores, coverage, only, count)
        if not len(best):
            return None
        words = list(map(self._words.__getitem__, best.tolist()))
        directions = self._directions(best, probe)
        return Candidates(self._ids[best], scores[best], cosines[best], coverage[best], words, directions)

    def _best_by_vector(self, scores: Floats, coverage: Floats, only: Filter, count: int) -> NDArray[np.intp]:
        if not (self._unembedded or only.past or only.labels):
            # Usually the best of all are all in force, and then no other row's time has to be read.
            best = _best(scores, count)
            if min(self._served_until[best].tolist(), default=0) > only.at:
                return best
        allowed = self._allowed(only)
        if self._unembedded:
            at = np.fromiter(self._unembedded, np.int64)
            allowed[at] &= coverage[at] > 0
        return _best_allowed(scores, allowed, count)

    def _allowed(self, only: Filter) -> NDArray[np.bool_]:
        if only.past:
            allowed = (self._since[: self.size] <= only.at) & (self._until[: self.size] > only.at)
        else:
            allowed = self._served_until[: self.size] > only.at
        for choices in only.labels:
            labelled = np.zeros(self.size, np.bool_)
            for rows in self._postings.rows(choices):
                labelled[rows] = True
            allowed &= labelled
        return allowed

    def _cosines(self, vector: NDArray[np.int8], scale: float) -> Floats:
        cosines = self._matrix.project(vector)
        self._further.raise_to_best(cosines, vector)
        cosines *= np.float32(scale)
        return cosines

    def _directions(self, positions: NDArray[np.intp], probe: Probe) -> Floats:
        if probe.vector is None or not self._matrix.width:
            return np.zeros((len(positions), 0 if probe.vector is None else probe.vector.shape[1]), np.float32)
        return self._matrix.directions(positions)

    def _append(self, rows: list[Row]) -> None:
        start, end = self.size, self.size + len(rows)
        for column in ("_ids", "_since", "_until", "_served_until", "_brevity"):
            setattr(self, column, with_room(getattr(self, column), end))
        self._matrix.grow(end)
        self._ids[start:end] = [row.id for row in rows]
        self._since[start:end] = [row.since for row in rows]
        # Between texts that hold the same terms of a query, the one that holds little else is the closer.
        self._brevity[start:end] = [0.98 + 0.02 / (1 + len(row.terms) / 200) for row in rows]
        self._positions.update((row.id, i) for i, row in enumerate(rows, start))
        self._words += [b""] * len(rows)
        self._unembedded.update(range(start, end))
        self.size = end

    def _embed(self, vectors: dict[int, Packed]) -> None:
        vectors = {i: packed for i, packed in vectors.items() if i in self._unembedded}
        if not vectors:
            return
        at = list(vectors)
        width = self._matrix.width or vectors[at[0]].dimensions
        firsts = np.frombuffer(b"".join(p.passages[:width] for p in vectors.values()), np.int8).reshape(-1, width)
        self._matrix.put(at, firsts)
        for i, packed in vectors.items():
            self._words[i] = packed.words
            self._word_bytes += len(packed.words)
            if len(packed.passages) > width:
                self._further.add(i, packed.matrix()[1:])
        self._unembedded.difference_update(at)


class _FurtherPassages:
    """The second and later passages of long texts. A text is as close as its closest passage."""

    def __init__(self) -> None:
        self.matrix = Matrix()
        self._owners = np.empty(0, np.int64)

    def add(self, owner: int, passages: NDArray[np.int8]) -> None:
        added = slice(self.matrix.size, self.matrix.size + len(passages))
        self.matrix.grow(added.stop)
        self.matrix.put(added, passages)
        self._owners = with_room(self._owners, added.stop)
        self._owners[added] = owner

    def raise_to_best(self, cosines: Floats, vector: NDArray[np.int8]) -> None:
        if size := self.matrix.size:
            np.maximum.at(cosines, self._owners[:size], self.matrix.project(vector))


def _best_allowed(scores: Floats, allowed: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
    positions = allowed.nonzero()[0]
    return positions[_best(scores[positions], count)]


def _best(scores: Floats, count: int) -> NDArray[np.intp]:
    """The positions of the highest scores. Later rows win a tie for the last places."""
    if len(scores) <= count:
        return np.arange(len(scores))
    # The best of a sample is a floor for the best of all, so only the few above it have to be put in order.
    sample = scores[: max(count, len(scores) // 16)].copy()
    sample.partition(-count)
    best = (scores >= sample[-count]).nonzero()[0]
    above = scores[best]
    sample = above.copy()
    sample.partition(-count)
    best = best[above >= sample[-count]]
    return best[scores[best].argsort(kind="stable")[-count:]] if len(best) > count else best
