"""An inverted index in three arrays: four bytes a posting, and cheap to add to."""

import numpy as np
from numpy.typing import NDArray


class Postings:
    def __init__(self) -> None:
        self._terms = np.empty(0, np.int64)  # sorted and distinct
        self._starts = np.zeros(1, np.int64)
        self._rows = np.empty(0, np.int32)
        self._recent: dict[int, list[int]] = {}  # waits here so that one write does not cost a sort
        self._recent_size = 0
        self._last_found: dict[int, NDArray[np.int32]] = {}  # a search counts its terms first, and then reads them

    @property
    def nbytes(self) -> int:
        return self._terms.nbytes + self._starts.nbytes + self._rows.nbytes + 150 * self._recent_size

    def add(self, first_row: int, term_lists: list[bytes]) -> None:
        """Index consecutive rows, each given as its distinct terms in little-endian int64."""
        self._last_found = {}
        terms = np.frombuffer(b"".join(term_lists), "<i8")
        rows = np.arange(first_row, first_row + len(term_lists), dtype=np.int32)
        rows = rows.repeat([len(listed) // 8 for listed in term_lists])
        if self._recent_size + len(terms) > max(500, len(self._rows) // 128):
            self._merge(terms, rows)
            return
        self._recent_size += len(terms)
        for term, row in zip(terms.tolist(), rows.tolist(), strict=True):
            self._recent.setdefault(term, []).append(row)

    def rows(self, terms: list[int]) -> list[NDArray[np.int32]]:
        """For each term, the rows that hold it."""
        if all(map(self._last_found.__contains__, terms)):
            return [self._last_found[term] for term in terms]
        wanted = np.array(terms, np.int64)
        starts = self._starts[self._terms.searchsorted(wanted)].tolist()
        ends = self._starts[self._terms.searchsorted(wanted, "right")].tolist()
        found = [self._rows[start:end] for start, end in zip(starts, ends, strict=True)]
        for i, term in enumerate(terms):
            if term in self._recent:
                found[i] = np.concatenate([found[i], np.array(self._recent[term], np.int32)])
        self._last_found = dict(zip(terms, found, strict=True))
        return found

    def _merge(self, terms: NDArray[np.int64], rows: NDArray[np.int32]) -> None:
        recent = np.array([(term, row) for term, held in self._recent.items() for row in held], np.int64).reshape(-1, 2)
        terms, rows = np.concatenate([recent[:, 0], terms]), np.concatenate([recent[:, 1], rows])
        order = terms.argsort()
        terms = terms[order]
        self._rows = np.insert(self._rows, self._starts[self._terms.searchsorted(terms, "right")], rows[order])
        known = np.union1d(self._terms, terms)
        starts = self._starts[self._terms.searchsorted(known)] + terms.searchsorted(known)
        self._terms, self._starts = known, np.append(starts, len(self._rows))
        self._recent, self._recent_size = {}, 0
