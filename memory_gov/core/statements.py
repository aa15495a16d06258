"""Running SQL with as little in between as each database allows."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections

from memory_gov.core.backends.direct import Direct, Insertion, Statement

Row = TypeVar("Row")
Result = TypeVar("Result")
Database = Any  # Django's wrapper of a connection.


_thread = threading.local()


def current_database() -> Database:
    # Django's look-up is as slow as a small query, so it is skipped where the answer cannot have changed.
    database = getattr(_thread, "database", None)
    if database is None or not (database.in_atomic_block or getattr(database, "is_surely_current", False)):
        database = _thread.database = connections[DEFAULT_DB_ALIAS]
    return database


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
            if self._found is None:
                (self._found,) = _send(self._database, [self._statement])
            self._rows = [self._read(row, self._database) for row in self._found]
        return self._rows

    @property
    def first(self) -> Row | None:
        return rows[0] if (rows := self.rows) else None

    def during(self, work: Callable[[], Result]) -> Result:
        """Do `work` while a database server runs the query. `work` must not use the database."""
        if not getattr(self._database, "is_direct", False):
            together(self)
            return work()
        answer = self._database.start(self._statement)
        try:
            return work()
        finally:
            self._found = answer()


def together(*readings: Reading[Any] | None) -> None:
    """Run those that have not run, in this order. On PostgreSQL that is one round trip."""
    if waiting := [each for each in readings if each is not None and each._found is None]:
        answers = _send(waiting[0]._database, [each._statement for each in waiting])
        for each, found in zip(waiting, answers, strict=True):
            each._found = found


def run(database: Database, sql: str, values: Sequence[Any]) -> list[Any]:
    """The rows of a statement, as the driver gives them."""
    return _send(database, [(sql, values)])[0]


def write(database: Database, sql: str, values: Sequence[Any]) -> None:
    """Run a write before anything that follows it, though not always at once."""
    if getattr(database, "is_direct", False):
        database.hold((sql, values))
    else:
        run(database, sql, values)


def write_row(database: Database, insertion: Insertion, values: Sequence[Any], then: Callable[[int], None]) -> None:
    """`write` for a row that no other write depends on. `then` is given its id."""
    if getattr(database, "is_direct", False):
        database.hold_row(insertion, values, then)
    else:
        then(run(database, insertion.sql(1), values)[0][0])


def finish_writes(database: Database) -> None:
    if isinstance(database, Direct):
        database.send_held()


def _send(database: Database, statements: Sequence[Statement]) -> list[list[Any]]:
    if getattr(database, "is_direct", False):
        return database.send(statements)
    answers = []
    with database.cursor() as cursor:
        for sql, values in statements:
            cursor.execute(sql, values)
            answers.append(cursor.fetchall() if cursor.description else [])
    return answers
