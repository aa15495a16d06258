import sqlite3
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from types import NoneType
from typing import Any

from django.db.backends.sqlite3 import base

from memory_gov.core.backends.direct import Direct, Insertion, Statement, with_marks

# The driver seeks an adapter for these too, and failing to find one takes longer than storing the value.
sqlite3.register_adapter(NoneType, lambda _: None)
sqlite3.register_adapter(bool, int)


class DatabaseWrapper(Direct, base.DatabaseWrapper):
    def send(self, statements: Sequence[Statement]) -> list[list[Any]]:
        return [self._execute(sql, values, fetch=True) for sql, values in statements]

    def hold(self, statement: Statement) -> None:
        self._execute(*statement)

    def hold_row(self, insertion: Insertion, values: Sequence[Any], then: Callable[[int], None]) -> None:
        then(self._execute(_unanswered(insertion), values).lastrowid)

    def _begin(self) -> None:
        self._execute(f"BEGIN {self.transaction_mode or ''}", ())  # type: ignore[attr-defined]

    def _execute(self, sql: str, values: Sequence[Any], *, fetch: bool = False) -> Any:
        if self.needs_rollback or self.connection is None:
            self.validate_no_broken_transaction()
            self.ensure_connection()
        try:
            cursor = self.connection.execute(_with_question_marks(sql), values)
            return cursor.fetchall() if fetch else cursor
        except sqlite3.Error:
            with self.wrap_database_errors:
                raise


@cache
def _unanswered(insertion: Insertion) -> str:
    """RETURNING would have SQLite open a temporary table."""
    return insertion._replace(returning="").sql(1)


@lru_cache(maxsize=1024)
def _with_question_marks(sql: str) -> str:
    return with_marks(sql, lambda _: "?")
