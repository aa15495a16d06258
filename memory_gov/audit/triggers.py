"""Database triggers for every `Guarded` model.

They are derived from the models instead of living in migrations, because SQLite drops a table's triggers whenever a
migration rebuilds it. Each is named after a digest of its definition, so a changed guard replaces the old one.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.core import checks
from django.db import connection
from django.db.models import UniqueConstraint

from memory_gov.audit.models import Guarded, Sealed
from memory_gov.core.commands import unapplied_migrations
from memory_gov.core.transactions import writing

PREFIX = "guard_"


@dataclass(frozen=True)
class Guard:
    table: str
    operation: str
    condition: str
    message: str
    columns: tuple[str, ...] = ()  # If given, an update that sets none of these cannot meet the condition.

    @property
    def name(self) -> str:
        definition = f"{self.table} {self.operation} {self.condition} {self.message}"
        return f"{PREFIX}{self.table[:30]}_{hashlib.sha256(definition.encode()).hexdigest()[:12]}"

    def statements(self) -> list[str]:
        # Not on SQLite, where setting `rowid` changes a column without naming it.
        named = ", ".join(f'"{column}"' for column in self.columns if connection.vendor != "sqlite")
        start = f'CREATE TRIGGER {self.name} BEFORE {self.operation}{named and f" OF {named}"} ON "{self.table}"'
        if connection.vendor == "sqlite":
            return [f"{start} WHEN {self.condition} BEGIN SELECT RAISE(ABORT, '{self.message}'); END"]
        each = "STATEMENT" if self.operation == "TRUNCATE" else "ROW"
        refuse = f"RAISE EXCEPTION '{self.message}' USING ERRCODE = 'integrity_constraint_violation'"
        # Where it is allowed, WHEN spares the usual update a call of the function.
        is_simple = self.operation == "UPDATE" and not named and "SELECT" not in self.condition
        when = f" WHEN ({self.condition})" if is_simple else ""
        return [
            f"CREATE OR REPLACE FUNCTION {self.name}() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN IF {self.condition} THEN {refuse}; END IF; RETURN NEW; END $$",
            f"{start} FOR EACH {each}{when} EXECUTE FUNCTION {self.name}()",
        ]


def expected() -> list[Guard]:
    return [guard for model in apps.get_models() if issubclass(model, Guarded) for guard in _guards(model)]


def missing() -> list[Guard]:
    present = _installed()
    return [guard for guard in expected() if guard.name not in present]


def install() -> None:
    absent = missing()
    outdated = _installed() - {guard.name for guard in expected()}
    if absent or outdated:
        with writing():
            _drop(outdated | {guard.name for guard in absent})  # On PostgreSQL, an absent one may be disabled.
            _execute([statement for guard in absent for statement in guard.statements()])


@contextmanager
def suspended() -> Iterator[None]:
    """Work on the tables without their guards, as emptying a test database has to."""
    _drop(_installed())
    try:
        yield
    finally:
        install()


def before_migrating(plan: Sequence[object] = (), **kwargs: Any) -> None:
    # A trigger that names a column would stop a migration from changing it.
    if plan:
        _drop(_installed())


def after_migrating(**kwargs: Any) -> None:
    if not unapplied_migrations():
        install()


def check_installed(databases: Sequence[str] | None = None, **kwargs: Any) -> list[checks.CheckMessage]:
    if not databases or unapplied_migrations():
        return []
    tables = ", ".join(sorted({guard.table for guard in missing()}))
    message = f"The triggers that protect {tables} are missing."
    return [checks.Warning(message, hint="`memory-gov migrate` puts them back.", id="audit.W001")] if tables else []


def _guards(model: type[Guarded]) -> Iterator[Guard]:
    table = model._meta.db_table
    kept = f"rows of {table} cannot be deleted"
    yield Guard(table, "DELETE", "1 = 1", kept)
    if connection.vendor == "sqlite":
        # INSERT OR REPLACE deletes the old row without running its delete trigger.
        yield Guard(table, "INSERT", _collides(model), f"rows of {table} cannot be replaced")
    else:
        yield Guard(table, "TRUNCATE", "1 = 1", kept)
    facts = (model._meta.pk.column, *model.FACTS)
    yield Guard(table, "UPDATE", _any_changed(facts), f"{table} is immutable", facts)
    if issubclass(model, Sealed):
        columns = ("salt", *model.TEXT)
        blanked = " AND ".join(f"""NEW."{column}" = ''""" for column in columns)
        condition = f"({_any_changed((*columns, 'erased_at'))}) AND NOT (NEW.erased_at IS NOT NULL AND {blanked})"
        yield Guard(
            table, "UPDATE", condition, f"text in {table} can be erased but not changed", (*columns, "erased_at")
        )
    for operation, refusals in (("UPDATE", model.REFUSED_UPDATES), ("INSERT", model.REFUSED_INSERTS)):
        for message, condition in refusals.items():
            yield Guard(table, operation, condition, message)


def _any_changed(columns: Sequence[str]) -> str:
    differs = "IS NOT" if connection.vendor == "sqlite" else "IS DISTINCT FROM"
    return " OR ".join(f'NEW."{column}" {differs} OLD."{column}"' for column in columns)


def _collides(model: type[Guarded]) -> str:
    meta = model._meta
    column = {field.name: field.column for field in meta.fields}
    keys = [[field.name] for field in meta.fields if field.unique]
    keys += [
        list(rule.fields) for rule in meta.constraints if isinstance(rule, UniqueConstraint) and not rule.condition
    ]
    tests = (" AND ".join(f'"{column[name]}" = NEW."{column[name]}"' for name in key) for key in keys)
    return " OR ".join(f'EXISTS (SELECT 1 FROM "{meta.db_table}" WHERE {test})' for test in tests)


def _installed() -> set[str]:
    if connection.vendor == "sqlite":
        query = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    else:
        query = "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)"
    with connection.cursor() as cursor:
        cursor.execute(query)
        return {name for (name,) in cursor.fetchall() if name.startswith(PREFIX)}


def _drop(names: set[str]) -> None:
    template = "DROP TRIGGER IF EXISTS {}" if connection.vendor == "sqlite" else "DROP FUNCTION IF EXISTS {}() CASCADE"
    _execute([template.format(name) for name in names])


def _execute(statements: Sequence[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
