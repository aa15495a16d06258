"""Copies one finished pause until the project holds so many proposals. The copies' hashes are stand-ins."""

import sys

import django

django.setup()

from django.core.management.color import no_style  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.db.models import Model  # noqa: E402

from memory_gov.access.models import Case, Project  # noqa: E402
from memory_gov.audit import triggers  # noqa: E402
from memory_gov.audit.models import Event  # noqa: E402
from reviews.models import Attempt, Constraint, Execution, Proposal, Vote  # noqa: E402

size, on_sqlite = int(sys.argv[1]), connection.vendor == "sqlite"
HASH = "MD5('a' || n) || MD5('b' || n)"
PROPOSAL = "MD5('p' || n)" if on_sqlite else "MD5('p' || n)::uuid"
CASE, VOTE, SEQ = "100 + n / 5", "100 + n", "100 + 4 * n"


def copy(row: Model, *, count: int = size, step: int = 1, **columns: str) -> None:
    """`columns` are SQL for the n-th copy. An automatic id that they leave out is left to the database."""
    meta = row._meta
    names = [field.column for field in meta.concrete_fields if field.column in columns or not field.primary_key]
    numbers = f"SELECT 0 UNION ALL SELECT n + {step} FROM numbers WHERE n + {step} < {count}"
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers(n) AS ({numbers}) INSERT INTO {meta.db_table} "
            f"({', '.join(map(connection.ops.quote_name, names))}) "
            f"SELECT {', '.join(columns.get(name, connection.ops.quote_name(name)) for name in names)} "
            f"FROM numbers, {meta.db_table} WHERE {meta.pk.column} = %s",
            [meta.pk.get_db_prep_value(row.pk, connection)],
        )


run, chain = Execution.objects.get(), Project.objects.get().chain
proposal = run.proposal
connection.cursor().execute("PRAGMA cache_size = -2000000" if on_sqlite else "SET session_replication_role = replica")
with triggers.suspended(), connection.constraint_checks_disabled(), transaction.atomic():
    copy(proposal.case, step=5, id=CASE, key="'order-' || n", key_hash=HASH)
    copy(proposal, id=PROPOSAL, seq=SEQ, settled_seq=f"{SEQ} + 2", case_id=CASE, fingerprint=HASH, ruling_id=VOTE)
    copy(proposal.ruling, id=VOTE, proposal_id=PROPOSAL)
    copy(proposal.attempts.get(), proposal_id=PROPOSAL)
    copy(run, proposal_id=PROPOSAL)
    copy(Constraint.objects.get(), step=10, id=PROPOSAL, rejection_id=PROPOSAL, case_id=CASE, seq=SEQ)
    copy(
        chain.events.latest("seq"),
        count=4 * size,
        seq="100 + n",
        object_id="MD5('p' || (n / 4))",
        case_id="100 + n / 20",
    )
    chain.seq = 100 + 4 * size
    chain.save()
    for statement in connection.ops.sequence_reset_sql(no_style(), [Case, Vote, Attempt, Event]):
        connection.cursor().execute(statement)
assert Proposal.objects.count() > size
if not on_sqlite:  # As autovacuum would have by now.
    connection.cursor().execute("VACUUM ANALYZE")
