"""Loads the pgvector back end's tables in bulk, building the indexes last."""

from collections.abc import Iterator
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
    pairs = enumerate(corpus.pairs(size), 1)
    while chosen := list(islice(pairs, 10_000)):
        batch = []
        for id_, pair in chosen:
            text, vector = corpus.text(pair), corpus.vector(pair)
            packed = Packed(len(vector), quantize(vector).tobytes(), corpus.words[pair[0]] + corpus.words[pair[1]])
            terms = np.array(with_labels(text_terms(text), labels), "<i8").tobytes()
            batch.append((text, Row(id_, terms, packed, model=model)))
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
