"""A query on its way to the index: first as terms and vectors, then weighted by how rare its words are."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lessons.recall.analysis import query_terms, word_term
from lessons.recall.vectors import Embedded, Floats

MOST_TERMS = 64  # of a long query only the rarest terms and words are matched one by one
MOST_WORDS = 24
# Where a query turns on terms that the model blurs, those count for more, and keywords as a whole count for more.
BLURRED_WORTH = 2
BLURRED_LIFT = 12


@dataclass(frozen=True, slots=True)
class Filter:
    """Which rows may be returned. Times are microseconds since 1970."""

    at: int
    past: bool = False  # as things stood at `at`, superseded versions included
    labels: list[list[int]] = field(default_factory=list)  # a row needs one label of every inner list


@dataclass(frozen=True, slots=True)
class Probe:
    terms: list[int]
    term_weights: list[float]  # shares of the query
    keyword_weight: float
    vector: NDArray[np.int8] | None = None  # one row
    vector_scale: float = 0.0
    words: Floats | None = None
    word_weights: Floats | None = None


class Query:
    def __init__(self, text: str, embedded: Embedded | None, *, use_keywords: bool) -> None:
        self.embedded = embedded
        self.use_keywords = use_keywords
        words = embedded.words if embedded else []
        self._word_terms = [word_term(word) for word in words]
        self.terms = query_terms(text, dict(zip(words, self._word_terms, strict=True)))
        self.counted = list(dict.fromkeys([*self.terms, *self._word_terms]))

    def weigh(self, total: int, counts: list[int]) -> Probe:
        """Weight by inverse document frequency, given how many of `total` rows hold each term of `counted`."""
        rarity = {
            term: math.log(1 + (total - count + 0.5) / (count + 0.5))
            for term, count in zip(self.counted, counts, strict=True)
        }
        held = {term for term, count in zip(self.counted, counts, strict=True) if count}
        terms = sorted(filter(held.__contains__, self.terms), key=rarity.__getitem__, reverse=True)[:MOST_TERMS]
        worth = {
            term: rarity[term] * (BLURRED_WORTH if blurred and term in held else 1)
            for term, blurred in self.terms.items()
        }
        whole = sum(worth.values())
        weights = [worth[term] / whole for term in terms]
        if self.embedded is None:
            return Probe(terms, weights, 1.0)

        words = word_weights = None
        if self._word_terms:
            # Pooling by rarity points the vector at what sets the answer apart, not at a name that is in every row.
            words, rarities = self.embedded.word_vectors, np.array([rarity[t] for t in self._word_terms], np.float32)
            pooled = rarities @ words
            if len(words) > MOST_WORDS:
                rarest = np.argsort(-rarities, kind="stable")[:MOST_WORDS]
                words, rarities = words[rarest], rarities[rarest]
            word_weights = np.sqrt(rarities)
        else:
            pooled = self.embedded.passages.sum(axis=0)
        stretch = 127 / (float(np.abs(pooled).max()) + 1e-12)
        vector = np.rint(pooled[None] * stretch).astype(np.int8)
        scale = 1 / (stretch * math.sqrt(pooled @ pooled) + 1e-12)
        blurred_share = sum(weight for term, weight in zip(terms, weights, strict=True) if self.terms[term])
        keyword_weight = 1 + BLURRED_LIFT * blurred_share if self.use_keywords else 0.0
        return Probe(terms, weights, keyword_weight, vector, scale, words, word_weights)
