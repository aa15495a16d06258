"""The one ranker. A cheap score picks candidates, which are then compared with the query word by word.

The weights were fitted on the tuning half of the benchmark that `docs/recall.md` describes.
"""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from lessons.recall.query import Probe
from lessons.recall.vectors import Floats, hamming

CANDIDATES = 40
KEYWORDS_IN_FIRST_PASS = 0.5
COSINE, WORDS, KEYWORDS = 0.35, 0.57, 0.08
LEADERS, LIKENESS = 3, 0.28
BITS_TO_COSINE = 1.9  # bits blur a vector, which shrinks the agreement of two by about this much


@dataclass(slots=True)
class Candidates:
    ids: NDArray[np.int64]
    first_pass: Floats
    cosines: Floats
    coverage: Floats  # the share of the query's terms that a row holds, by weight
    words: list[bytes]
    directions: Floats  # unit vectors of the first passages, or zeros


def depth(limit: int) -> int:
    """How many candidates a back end gives for `limit` hits."""
    return max(CANDIDATES, limit)


def assumed_cosines(coverage: Floats) -> Floats:
    """Stands in for rows that have no vector yet, so that they compete by their keywords."""
    return 0.75 * coverage


def first_pass(probe: Probe, cosines: Floats, coverage: Floats) -> Floats:
    return cosines + np.float32(KEYWORDS_IN_FIRST_PASS * probe.keyword_weight) * coverage


def rank(probe: Probe, found: list[Candidates], limit: int) -> list[tuple[int, float]]:
    """Ids with scores from 0 to 1, best first, and newest first among equals."""
    if not found:
        return []
    best = found[0] if len(found) == 1 else _merge(found, depth(limit))
    if probe.vector is None:
        scores = best.first_pass
    else:
        keywords = KEYWORDS * probe.keyword_weight
        scores = COSINE * best.cosines + WORDS * _word_matches(probe, best) + keywords * best.coverage
        scores /= COSINE + WORDS + keywords
        _follow_leaders(scores, best.directions)
    order = np.lexsort((-best.ids, -scores))[:limit]
    ranked = zip(best.ids[order].tolist(), scores[order].tolist(), strict=True)
    return [(id_, min(max(score, 0.0), 1.0)) for id_, score in ranked]


def _merge(found: list[Candidates], count: int) -> Candidates:
    ids = np.concatenate([part.ids for part in found])
    scores = np.concatenate([part.first_pass for part in found])
    keep = np.lexsort((-ids, -scores))[:count]
    words = [signs for part in found for signs in part.words]
    return Candidates(
        ids[keep],
        scores[keep],
        np.concatenate([part.cosines for part in found])[keep],
        np.concatenate([part.coverage for part in found])[keep],
        [words[i] for i in keep.tolist()],
        np.concatenate([part.directions for part in found])[keep],
    )


def _word_matches(probe: Probe, candidates: Candidates) -> Floats:
    """Late interaction: each word of the query takes its closest word in the candidate."""
    matches = candidates.cosines.copy()  # for candidates without word vectors
    worded = [i for i, signs in enumerate(candidates.words) if signs]
    if probe.words is None or probe.word_weights is None or not worded:
        return matches
    count, dimensions = probe.words.shape
    width = (dimensions + 7) // 8
    # Each query word becomes two planes of bits, its signs and those of what they leave over, worth 2 and 1.
    steps = np.abs(probe.words).sum(axis=1, keepdims=True) / dimensions
    planes = np.packbits(np.concatenate([probe.words, probe.words - np.copysign(steps, probe.words)]) > 0, axis=1)
    differing = hamming(planes, np.frombuffer(b"".join(candidates.words), np.uint8).reshape(-1, width))
    starts = list(accumulate((len(candidates.words[i]) // width for i in worded[:-1]), initial=0))
    nearest = np.minimum.reduceat(2 * differing[:count] + differing[count:], starts, axis=1)
    distance = probe.word_weights @ nearest / (3 * dimensions * sum(probe.word_weights.tolist()))
    matches[worded] = (1 - 2 * distance) * BITS_TO_COSINE
    return matches


def _follow_leaders(scores: Floats, directions: Floats) -> None:
    """Pseudo-relevance feedback: the less a candidate resembles the best few, the more it loses.

    The leaders keep their scores, so that a cluster of near copies cannot push out an exact answer.
    """
    if len(scores) <= LEADERS + 1:
        return
    order = np.argsort(-scores)
    leaders, rest = order[:LEADERS], order[LEADERS:]
    theme = directions[leaders].sum(axis=0) / LEADERS - directions.sum(axis=0) / len(scores)
    likeness = (directions @ theme)[rest]
    scores[rest] -= LIKENESS * (likeness.max() - likeness)
