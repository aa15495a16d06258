"""Loads the pgvector back end's tables in bulk, building the indexes last."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
import psycopg

from benchmarks.recall.corpus import Corpus, Size
from lessons.recall.analysis import label, text_terms, with_labels
from lessons.recall.backends import vector_table
from lessons.recall.shard import Row
from lessons.recall.vectors import Packed, quantize

PROJECT_ID = 1


def batches(corpus: Corpus, size: Size, model: str) -> Iterator[list[tuple[str, Row]]]:
    """Each memory's text and index row. Ids count from 1."""
    labels = [label("kind", "preference"), label("group", ""), label("topic", "")]
    terms_of = cache(lambda sentence: text_terms(corpus.sentences[sentence]))
    pairs = enumerate(corpus.pairs(size), 1)
    while chosen := list(islice(pairs, 10_000)):
        batch = []
        vectors = quantize(corpus.vectors[np.array([pair for _, pair in chosen])].sum(axis=1))
        for (id_, (first, second)), vector in zip(chosen, vectors, strict=True):
            packed = Packed(len(vector), vector.tobytes(), corpus.words[first] + corpus.words[second])
            terms = np.array(with_labels([*dict.fromkeys(terms_of(first) + terms_of(second))], labels), "<i8")
            batch.append((corpus.text((first, second)), Row(id_, terms.tobytes(), packed, model=model)))
        yield batch


def load(url: str, corpus: Corpus, size: Size, model: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute(vector_table.TABLES)
        for batch in batches(corpus, size, model):
            rows = [(vector_table.scope_digest(PROJECT_ID, 0, size.user(row.id - 1)), row) for _, row in batch]
            vector_table.insert(cursor, PROJECT_ID, rows)
        cursor.execute(vector_table.TERM_INDEX)
        cursor.execute(vector_table.vector_index(model, corpus.vectors.shape[1]))
        cursor.execute("VACUUM ANALYZE")
