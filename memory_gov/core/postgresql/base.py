"""A write whose answer nobody needs yet is held, and travels with the transaction's next statement or its commit.

Whatever asks for a cursor sends the held writes first, so the ORM sees them as if they had run at once. Only the moment
at which a bad one raises differs: later, but still inside the transaction.
"""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.backends.postgresql import base
from django.utils.asyncio import async_unsafe
from psycopg.pq import TransactionStatus

from memory_gov.core.postgresql.pipeline import Pipeline, Statement

Then = Callable[[list[Any]], None]

MOST_HELD = 100


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held: list[tuple[Statement, Then | None]] = []

    def init_connection_state(self) -> None:
        self._held = []
        super().init_connection_state()
        self._pipeline = Pipeline(self.connection)
        # Only look-ups by key are prepared. Left to choose, the server plans the larger ones afresh every time.
        with self.wrap_database_errors:
            self.connection.execute("SET plan_cache_mode = force_generic_plan")

    def hold(self, statement: Statement, then: Then | None = None) -> None:
        """Run a write before anything that follows it, and give `then` its rows."""
        self.validate_no_broken_transaction()
        self._held.append((statement, then))
        if not self.in_atomic_block or len(self._held) >= MOST_HELD:
            self.send([])

    @async_unsafe
    def send(self, statements: Sequence[Statement]) -> list[list[Any]]:
        """Run the held writes and then these statements, in one round trip."""
        self.validate_no_broken_transaction()
        self.close_if_health_check_failed()
        if self.connection is None:
            self.ensure_connection()
        held, self._held = self._held, []
        with self.wrap_database_errors:
            begins = not self.autocommit and self.connection.pgconn.transaction_status == TransactionStatus.IDLE
            begin = [(self._begin, ())] if begins else []
            answers = self._pipeline.run([*begin, *(each for each, _ in held), *statements])[len(begin) :]
        for (_, then), rows in zip(held, answers, strict=False):
            if then:
                then(rows)
        return answers[len(held) :]

    def send_held(self) -> None:
        if self._held:
            self.send([])

    @property
    def _begin(self) -> str:
        level = self.connection.isolation_level
        return f"BEGIN ISOLATION LEVEL {level.name.replace('_', ' ')}" if level else "BEGIN"

    def create_cursor(self, name: str | None = None) -> Any:
        if not self.needs_rollback:
            self.send_held()
        return super().create_cursor(name)

    def _commit(self) -> None:
        if self._held:
            self.send([("COMMIT", ())])
        else:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        self._held = []
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        self._held = []  # Making the savepoint sent everything older.
        super()._savepoint_rollback(sid)  # type: ignore[misc]
