"""A write whose answer nobody needs yet is held, and travels with the transaction's next statement or its commit.

Whatever asks for a cursor sends the held writes first, so the ORM sees them as if they had run at once. Only the moment
at which a bad one raises differs: later, but still inside the transaction.
"""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus

from memory_gov.core.backends.direct import Direct, Insertion, Statement
from memory_gov.core.backends.postgresql.pipeline import Pipeline

TakeId = Callable[[int], None]

MOST_HELD = 100
MOST_ROWS = 4  # Each number of rows is a statement to prepare.


class DatabaseWrapper(Direct, base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._forget_held()

    def init_connection_state(self) -> None:
        self._forget_held()
        super().init_connection_state()
        self._pipeline = Pipeline(self.connection)
        # Only look-ups by key are prepared. Left to choose, the server plans the larger ones afresh every time.
        with self.wrap_database_errors:
            self.connection.execute("SET plan_cache_mode = force_generic_plan")

    def send(self, statements: Sequence[Statement]) -> list[list[Any]]:
        """Run the held writes and then these statements, in one round trip."""
        self.validate_no_broken_transaction()
        self.close_if_health_check_failed()
        self.ensure_connection()
        writes, waiting = self._held, self._rows
        self._forget_held()
        writes += [(kind.sql(len(rows)), [each for row, _ in rows for each in row]) for kind, rows in waiting.items()]
        try:
            answers = self._exchange([*writes, *statements])
        except BaseException:
            # A caller that carried on would commit without these writes, which it believes are made.
            self.needs_rollback = bool(writes) and self.in_atomic_block
            raise
        for rows, ids in zip(waiting.values(), answers[len(writes) - len(waiting) :], strict=False):
            for (_, then), (id_,) in zip(rows, ids, strict=True):
                then(id_)
        return answers[len(writes) :]

    def start(self, statement: Statement) -> Callable[[], list[Any]]:
        self.close_if_health_check_failed()
        self.ensure_connection()
        if not self.autocommit:
            return super().start(statement)
        with self.wrap_database_errors:
            self._pipeline.start([statement])
        return self._answer

    def _exchange(self, statements: list[Statement]) -> list[list[Any]]:
        with self.wrap_database_errors:
            # Under Django's own `atomic`, psycopg leaves BEGIN until the first statement that it sees.
            idle = self.connection.pgconn.transaction_status == TransactionStatus.IDLE
            begin = [self._beginning()] if idle and not self.connection.autocommit else []
            self._pipeline.start(begin + statements)
            return self._pipeline.finish()[len(begin) :]

    def _answer(self) -> list[Any]:
        with self.wrap_database_errors:
            return self._pipeline.finish()[0]

    def hold(self, statement: Statement) -> None:
        self.validate_no_broken_transaction()
        self._held.append(statement)
        if not self.in_atomic_block or len(self._held) >= MOST_HELD:
            self.send([])

    def hold_row(self, insertion: Insertion, values: Sequence[Any], then: TakeId) -> None:
        self.validate_no_broken_transaction()
        rows = self._rows.setdefault(insertion, [])
        rows.append((values, then))
        if not self.in_atomic_block or len(rows) >= MOST_ROWS:
            self.send([])

    def send_held(self) -> None:
        if self._held or self._rows:
            self.send([])

    def is_usable(self) -> bool:
        # Asked at the start of every request, where it would be a round trip.
        is_sound = self.connection is not None and not self.errors_occurred and self._pipeline.is_surely_alive()
        return is_sound or super().is_usable()

    def create_cursor(self, name: str | None = None) -> Any:
        if not self.needs_rollback:
            self.send_held()
        if name and not self.autocommit:  # After `begin`, psycopg's own flag would make it outlive the transaction.
            return base.ServerSideCursor(self.connection, name=name, scrollable=False)  # type: ignore[attr-defined]
        return super().create_cursor(name)

    def _begin(self) -> None:
        self._held.append(self._beginning())

    def _beginning(self) -> Statement:
        level = self.connection.isolation_level
        return f"BEGIN ISOLATION LEVEL {level.name.replace('_', ' ')}" if level else "BEGIN", ()

    def _commit(self) -> None:
        if self._held or self._rows:
            self.send([("COMMIT", ())])
        else:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        self._forget_held()
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        self._forget_held()  # Making the savepoint sent everything older.
        self.needs_rollback = False
        super()._savepoint_rollback(sid)  # type: ignore[misc]

    def _forget_held(self) -> None:
        self._held: list[Statement] = []
        self._rows: dict[Insertion, list[tuple[Sequence[Any], TakeId]]] = {}
