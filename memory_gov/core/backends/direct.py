import threading
from asyncio import _get_running_loop
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.transaction import Atomic

Statement = tuple[str, Sequence[Any]]  # SQL with `%s` for each value, and the values.

_thread = threading.local()


class Insertion(NamedTuple):
    into: str
    marks: str
    returning: str

    @cache  # noqa: B019  (There is one for each table, for good.)
    def sql(self, rows: int) -> str:
        return f"{self.into} VALUES {', '.join([self.marks] * rows)}{self.returning}"


def with_marks(sql: str, mark: Callable[[int], str]) -> str:
    """The statement in the driver's own spelling. `mark` is given each value's number, from 1."""
    return sql % tuple(map(mark, range(1, sql.replace("%%", "").count("%s") + 1)))


class Direct(BaseDatabaseWrapper):
    """Runs statements without Django's cursor, which takes longer than the database does for a small one."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._debugging = settings.DEBUG
        self._is_alone = _get_running_loop() is None  # Each task of an event loop gets a connection of its own.
        if (first := vars(_thread).setdefault("first", self)) is not self:
            first._is_alone = self._is_alone = False

    @property
    def is_surely_current(self) -> bool:
        """Whether Django has no other connection to give this thread."""
        return self._is_alone and self.connection is not None and _get_running_loop() is None

    @property
    def is_direct(self) -> bool:
        """False while a query log or an execute wrapper is watching, since they see only the cursor."""
        return not (self.execute_wrappers or self.force_debug_cursor or self._debugging)

    def send(self, statements: Sequence[Statement]) -> list[list[Any]]:
        """Run the statements in order, and return the rows of each."""
        raise NotImplementedError

    def start(self, statement: Statement) -> Callable[[], list[Any]]:
        """Start a query. Call what is returned, which gives its rows, before the next use of the database."""
        return self.send([statement])[0].copy

    def hold(self, statement: Statement) -> None:
        """Run a write before anything that follows it."""
        raise NotImplementedError

    def hold_row(self, insertion: Insertion, values: Sequence[Any], then: Callable[[int], None]) -> None:
        """`hold` for a row that no other write depends on. `then` is given its id."""
        raise NotImplementedError

    def send_held(self) -> None:
        """Leave no write waiting."""

    def begin(self, block: Atomic) -> bool:
        """Leave the connection as entering an outermost `atomic` would, unless a transaction is open already."""
        self.close_if_health_check_failed()
        self.ensure_connection()
        if not self.autocommit:
            return False
        self._begin()
        self.autocommit = self.needs_rollback = False
        self.in_atomic_block = self.commit_on_exit = True
        self.atomic_blocks.append(block)
        return True

    def finish(self) -> None:
        """Commit what `begin` started. If that fails, the block is still open."""
        self.send([("COMMIT", ())])
        self.atomic_blocks.pop()
        self.in_atomic_block = self.errors_occurred = False
        self.autocommit = True

    def _begin(self) -> None:
        raise NotImplementedError

    def ensure_connection(self) -> None:
        if self.connection is None:  # Django's first looks for an event loop, and runs several times a transaction.
            super().ensure_connection()
