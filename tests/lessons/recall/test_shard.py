import random
import sys

import numpy as np
import pytest

from lessons.recall.matrix import Matrix
from lessons.recall.postings import Postings
from lessons.recall.query import Filter, Probe
from lessons.recall.shard import Row, Shard
from lessons.recall.vectors import Packed, unit


def test_postings_agree_with_a_scan_however_they_were_added():
    chance, postings, rows = random.Random(0), Postings(), []
    for _ in range(60):
        added = [chance.sample(range(-20, 20), chance.randint(1, 9)) for _ in range(chance.choice([1, 3, 150]))]
        postings.add(len(rows), [np.array(terms, "<i8").tobytes() for terms in added])
        rows += added
        wanted = [-20, 0, 7, 99]
        scanned = [[i for i, terms in enumerate(rows) if term in terms] for term in wanted]
        assert [sorted(found.tolist()) for found in postings.rows(wanted)] == scanned


def test_candidates_are_exactly_the_nearest_rows_that_pass_the_filter():
    vectors = np.random.default_rng(0).integers(-127, 128, (500, 32), np.int8)
    rows = [
        Row(i, np.array([i % 3], "<i8").tobytes(), Packed(32, each.tobytes(), b"")) for i, each in enumerate(vectors)
    ]
    shard = Shard()
    for start in range(0, 500, 70):
        shard.update([rows[start : start + 70]])
    found = shard.candidates(Probe([], [], 0, vectors[:1], 1), Filter(at=1, labels=[[1]]), 10)
    cosines = unit(vectors) @ unit(vectors[0])
    assert set(found.ids.tolist()) == set(sorted(range(1, 500, 3), key=lambda i: -cosines[i])[:10])


@pytest.mark.parametrize("width", [3, 384, 3072])
def test_a_matrix_gives_the_products_of_the_signed_vectors(width):
    vectors, matrix = np.random.default_rng(0).integers(-127, 128, (20, width), np.int8), Matrix()
    matrix.grow(21)
    matrix.put(range(20), vectors)
    assert matrix.project(vectors[:1]) == pytest.approx([*(unit(vectors) @ vectors[0]), 0], abs=0.01)
    assert matrix.directions(np.arange(20)) == pytest.approx(unit(vectors), abs=1e-5)


def test_scoring_does_not_wear_down_the_references_to_none():
    rows, matrix = np.ones((1, 8), np.int8), Matrix()
    matrix.grow(1)
    matrix.put([0], rows)
    before = sys.getrefcount(None)
    for _ in range(1_000):
        matrix.project(rows)
    assert sys.getrefcount(None) > before - 500
