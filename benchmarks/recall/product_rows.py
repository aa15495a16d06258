"""Copies the speed runs' memories straight into the product's tables, as is done for the peers.

They have no audit events, so these stores are good for searching and for nothing else.
"""

import uuid
from typing import Any

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from benchmarks.recall.corpus import Corpus, Size
from benchmarks.recall.vector_rows import PROJECT_ID, batches
from lessons.models import Memory, MemoryVersion
from lessons.recall.models import Entry, IndexHead
from lessons.recall.shard import NEVER
from memory_gov.access.actors import SHELL
from memory_gov.access.models import Project, User
from memory_gov.access.scopes import enter_scope
from memory_gov.audit.chain import audited


def load(project: Project, member: User, corpus: Corpus, size: Size, model: str) -> None:
    with audited(project, actor=SHELL) as chain:
        users = [enter_scope(chain, project, by=SHELL, user_id=f"u{n + 1}").user_pk for n in range(size.users)]
    assert (project.pk, users[0]) == (PROJECT_ID, 1), "`vector_rows` counts on a new database"
    now = timezone.now()
    memory = Memory(project=project, scope="user", kind="preference", created_at=now)
    version = MemoryVersion(project=project, number=1, seq=1, trust="reviewed", member=member, created_at=now)
    entry = Entry(project=project, case_pk=0, serial=1, since=0, superseded=NEVER, expires=NEVER, model=model)
    entry.dimensions = corpus.vectors.shape[1]
    for batch in batches(corpus, size, model):
        memories, versions, entries = [], [], []
        for text, row in batch:
            assert row.vectors
            key, user = uuid.uuid4().hex, size.user(row.id - 1)
            memories.append((key, user, row.id))
            versions.append((row.id, key, text))
            entries.append((row.id, user, row.terms, row.vectors.passages, row.vectors.words))
        with transaction.atomic():
            _insert(memory, ["id", "end_user_id", "current_id"], memories)
            _insert(version, ["id", "memory_id", "content"], versions)
            _insert(entry, ["version_id", "user_pk", "terms", "passages", "words"], entries)
    head = IndexHead.objects.create(project=project, seq=1, serial=1, complete_for=model)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT setval(pg_get_serial_sequence('lessons_memoryversion', 'id'), %s)", [size.memories])
            if "recall_pgvector_cursor" in connection.introspection.table_names():
                cursor.execute("INSERT INTO recall_pgvector_cursor VALUES (%s, %s, 1)", [project.pk, head.generation])
            cursor.execute("VACUUM ANALYZE lessons_memory, lessons_memoryversion, recall_entry")


def _insert(pattern: Model, varying: list[str], rows: list[Any]) -> None:
    """Rows that take their other columns from `pattern`."""
    fixed = [field for field in pattern._meta.concrete_fields if field.column not in varying]
    values = tuple(field.get_db_prep_save(getattr(pattern, field.attname), connection) for field in fixed)
    columns = [*varying, *(field.column for field in fixed)]
    target = f"{pattern._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", [row + values for row in rows]
            )
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row + values)
