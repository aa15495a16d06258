"""The tables of the pgvector back end, and how rows get in and out of them.

They are made on first use, not by a migration, because most servers lack the extension. They hold only what can be
derived again, so backups leave them out.

Every term is stored combined with its scope. A lookup then never meets, or counts, another scope's rows.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from psycopg import sql

from lessons.recall.analysis import digest, labels_among
from lessons.recall.shard import Row
from lessons.recall.vectors import unit

EVERY_ROW = 0  # a term that all rows hold, so that its count is the size of the scope
WIDEST_INDEXED = 4000  # pgvector's limit for HNSW over halfvec; wider vectors are scanned

TABLES = """
CREATE EXTENSION IF NOT EXISTS vector;
CREATE TABLE IF NOT EXISTS recall_pgvector_passage (
    entry_id bigint, position smallint, project_id bigint NOT NULL, scope bigint NOT NULL, terms bigint[] NOT NULL,
    since bigint NOT NULL, superseded bigint NOT NULL, expires bigint NOT NULL, model text, embedding halfvec,
    PRIMARY KEY (entry_id, position)
);
CREATE TABLE IF NOT EXISTS recall_pgvector_count (
    term bigint, project_id bigint, entries bigint NOT NULL, PRIMARY KEY (term, project_id)
);
CREATE TABLE IF NOT EXISTS recall_pgvector_cursor (
    project_id bigint PRIMARY KEY, generation text NOT NULL, serial bigint NOT NULL
);
"""
TERM_INDEX = """
CREATE INDEX IF NOT EXISTS recall_pgvector_terms ON recall_pgvector_passage USING gin (terms)
WITH (gin_pending_list_limit = 256)
"""
_COPIED_TYPES = ["int8", "int2", "int8", "int8", "int8[]", "int8", "int8", "int8", "text", "bytea"]


def scope_digest(project_id: int, case_id: int, end_user_id: int) -> int:
    return digest(f"\0scope {project_id} {case_id} {end_user_id}")


def vector_index_name(model: str) -> str:
    return f"recall_pgvector_{digest(model) % 16**12:012x}"


def vector_index(model: str, dimensions: int) -> str:
    """One index for each model, since an index needs vectors of one width."""
    statement = sql.SQL(
        "CREATE INDEX IF NOT EXISTS {} ON recall_pgvector_passage "
        "USING hnsw ((embedding::halfvec({})) halfvec_ip_ops) WHERE model = {}"
    )
    return statement.format(sql.Identifier(vector_index_name(model)), dimensions, model).as_string()


def insert(cursor: Any, project_id: int, rows: Sequence[tuple[int, Row]]) -> None:
    """Add rows, each given with the digest of its scope."""
    held = []
    with cursor.copy("COPY recall_pgvector_passage FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(_COPIED_TYPES)
        for scope, row in rows:
            held.append(np.append(np.frombuffer(row.terms, "<i8"), EVERY_ROW) ^ scope)
            labels = labels_among(np.frombuffer(row.terms, "<i8").tolist())
            vectors: list[bytes | None] = [None]
            if row.vectors:
                header = struct.pack(">HH", row.vectors.dimensions, 0)  # halfvec's binary form
                vectors = [header + vector.tobytes() for vector in unit(row.vectors.matrix()).astype(">f2")]
            terms, times = held[-1].tolist(), (row.since, row.superseded, row.expires)
            for position, vector in enumerate(vectors):
                copy.write_row((row.id, position, project_id, scope, terms, *times, vector and row.model, vector))
                terms = [scope, *(term ^ scope for term in labels)]
    if held:
        _count(cursor, project_id, np.concatenate(held), 1)


def delete(cursor: Any, project_id: int, ids: list[int]) -> None:
    cursor.execute("DELETE FROM recall_pgvector_passage WHERE entry_id = ANY(%s) RETURNING position, terms", [ids])
    if held := [terms for position, terms in cursor.fetchall() if position == 0]:
        _count(cursor, project_id, np.concatenate(held), -1)


def _count(cursor: Any, project_id: int, terms: np.ndarray, sign: int) -> None:
    distinct, counts = np.unique(terms, return_counts=True)
    cursor.execute(
        "INSERT INTO recall_pgvector_count SELECT unnest(%s::bigint[]), %s, unnest(%s::bigint[]) "
        "ON CONFLICT (term, project_id) DO UPDATE SET entries = recall_pgvector_count.entries + excluded.entries",
        [distinct.tolist(), project_id, (sign * counts).tolist()],
    )
    if sign < 0:
        cursor.execute("DELETE FROM recall_pgvector_count WHERE term = ANY(%s) AND entries <= 0", [distinct.tolist()])
