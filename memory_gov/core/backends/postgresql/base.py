"""Nothing waits for a write whose answer is not needed yet.

It is sent ahead, so that the server works while Python does, or else held to travel with the transaction's next
statement or its commit. Whatever asks for a cursor waits for these writes first, so the ORM sees them as if they had
run at once. Only the moment at which a bad one raises differs: later, but still inside the transaction.
"""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakSet

from django.db.backends.postgresql import base
from django.utils.functional import cached_property
from psycopg.pq import TransactionStatus

from memory_gov.core.backends.direct import Direct, Insertion, Statement
from memory_gov.core.backends.postgresql.outages import OutageWrapper
from memory_gov.core.backends.postgresql.pipeline import Pipeline

TakeId = Callable[[int], None]

MOST_HELD = 100
MOST_ROWS = 4  # Each number of rows is a statement to prepare.


class DatabaseWrapper(Direct, base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._cursors: WeakSet[Any] = WeakSet()
        self._forget_held()

    @cached_property
    def wrap_database_errors(self) -> OutageWrapper:
        return OutageWrapper(self)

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
        ahead, writes, waiting = self._ahead, self._held, self._rows
        self._forget_held()
        writes += [(kind.sql(len(rows)), [each for row, _ in rows for each in row]) for kind, rows in waiting.items()]
        try:
            answers = self._exchange([*writes, *statements])[ahead:]
        except BaseException:
            # A caller that carried on would commit without these writes, which it believes are made.
            self.needs_rollback = bool(ahead or writes) and self.in_atomic_block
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
        if self._may_send_ahead():
            with self.wrap_database_errors:
                self._pipeline.send_ahead(statement)
            self._ahead += 1
            return
        self._held.append(statement)
        if not self.in_atomic_block or len(self._held) + self._ahead >= MOST_HELD:
            self.send([])

    def _may_send_ahead(self) -> bool:
        if self._held or not self.in_atomic_block or self.connection is None or self._ahead >= MOST_HELD:
            return False
        # An open cursor, such as that of `iterator()`, may use the connection at any moment.
        is_in_use = self._cursors and not all(cursor.closed for cursor in self._cursors)
        return not is_in_use and self.connection.pgconn.transaction_status != TransactionStatus.IDLE

    def hold_row(self, insertion: Insertion, values: Sequence[Any], then: TakeId) -> None:
        self.validate_no_broken_transaction()
        rows = self._rows.setdefault(insertion, [])
        rows.append((values, then))
        if not self.in_atomic_block or len(rows) >= MOST_ROWS:
            self.send([])

    def _has_unanswered_writes(self) -> bool:
        return bool(self._ahead or self._held or self._rows)

    def send_held(self) -> None:
        if self._has_unanswered_writes():
            self.send([])

    def is_usable(self) -> bool:
        # Asked at the start of every request, where it would be a round trip.
        is_sound = self.connection is not None and not self.errors_occurred and self._pipeline.is_surely_alive()
        return is_sound or bool(self._ahead) or super().is_usable()

    def create_cursor(self, name: str | None = None) -> Any:
        if not self.needs_rollback:
            self.send_held()
        if name and not self.autocommit:  # After `begin`, psycopg's own flag would make it outlive the transaction.
            cursor = base.ServerSideCursor(self.connection, name=name, scrollable=False)  # type: ignore[attr-defined]
        else:
            cursor = super().create_cursor(name)
        self._cursors.add(cursor)
        return cursor

    def chunked_cursor(self) -> Any:
        cursor: Any = super().chunked_cursor()
        # Closing it is a round trip, whose errors Django would leave as psycopg's.
        cursor.close = self.wrap_database_errors(cursor.close)  # type: ignore[operator]
        return cursor

    def _begin(self) -> None:
        self._held.append(self._beginning())

    def _beginning(self) -> Statement:
        level = self.connection.isolation_level
        return f"BEGIN ISOLATION LEVEL {level.name.replace('_', ' ')}" if level else "BEGIN", ()

    def _commit(self) -> None:
        if self._has_unanswered_writes():
            self.send([("COMMIT", ())])
        else:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        self._abandon_writes()
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        self._abandon_writes()  # Making the savepoint sent everything older.
        self.needs_rollback = False
        super()._savepoint_rollback(sid)  # type: ignore[misc]

    def _abandon_writes(self) -> None:
        self._forget_held()
        if self.connection is not None:
            with self.wrap_database_errors:
                self._pipeline.abandon()

    def _forget_held(self) -> None:
        self._ahead = 0
        self._held: list[Statement] = []
        self._rows: dict[Insertion, list[tuple[Sequence[Any], TakeId]]] = {}
