"""Running SQL with as little in between as each database allows."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections

Row = TypeVar("Row")
Database = Any  # Django's wrapper of a connection.


def current_database() -> Database:
    return connections[DEFAULT_DB_ALIAS]


class Reading(Generic[Row]):
    """A query that runs once: when its rows are first wanted, unless `together` has run it before."""

    __slots__ = ("_database", "_found", "_read", "_rows", "_statement")

    def __init__(self, database: Database, sql: str, values: list[Any], read: Callable[[Any, Database], Row]) -> None:
        self._database, self._statement, self._read = database, (sql, values), read
        self._found: list[Any] | None = None
        self._rows: list[Row] | None = None

    @property
    def rows(self) -> list[Row]:
        if self._rows is None:
            found = run(self._database, *self._statement) if self._found is None else self._found
            self._rows = [self._read(row, self._database) for row in found]
        return self._rows

    @property
    def first(self) -> Row | None:
        return self.rows[0] if self.rows else None


def together(*readings: Reading[Any] | None) -> None:
    """Run those that have not run, in this order. On PostgreSQL that is one round trip."""
    waiting = [each for each in readings if each is not None and each._found is None and each._rows is None]
    if not waiting:
        return
    database = waiting[0]._database
    if _pipelines(database):
        answers = database.send([each._statement for each in waiting])
    else:
        answers = [run(database, *each._statement) for each in waiting]
    for each, found in zip(waiting, answers, strict=True):
        each._found = found


def run(database: Database, sql: str, values: Sequence[Any]) -> list[Any]:
    """The rows of a statement, as the driver gives them."""
    if database.vendor == "sqlite" and database.connection and not _is_watched(database):
        # Django's cursor rewrites the placeholders every time, which takes longer than SQLite takes to answer.
        database.validate_no_broken_transaction()
        with database.wrap_database_errors:
            return database.connection.execute(_with_question_marks(sql), values).fetchall()
    if _pipelines(database):
        return database.send([(sql, values)])[0]
    with database.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall() if cursor.description else []


def write(database: Database, sql: str, values: Sequence[Any], then: Callable[[list[Any]], None] | None = None) -> None:
    """Run a write before anything that follows it, though not always at once, and give `then` its rows."""
    if _pipelines(database):
        database.hold((sql, values), then)
    else:
        rows = run(database, sql, values)
        if then:
            then(rows)


def finish_writes(database: Database) -> None:
    if _can_pipeline(database):
        database.send_held()


def _can_pipeline(database: Database) -> bool:
    return hasattr(database, "hold")


def _pipelines(database: Database) -> bool:
    return _can_pipeline(database) and not _is_watched(database)


def _is_watched(database: Database) -> bool:
    """A query log or an execute wrapper sees only what goes through Django's cursor."""
    return bool(database.execute_wrappers or database.queries_logged)


@cache
def _with_question_marks(sql: str) -> str:
    return sql % (("?",) * sql.replace("%%", "").count("%s"))
