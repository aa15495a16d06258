"""The one way to open a write transaction."""

import threading
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.transaction import Atomic

from memory_gov.core.statements import current_database

# SQLite makes a blocked writer sleep and poll. Queueing a process's writers on a mutex hands the turn over at once.
_sqlite_turn = threading.RLock()


def writing() -> Atomic:
    return _Writing(DEFAULT_DB_ALIAS, savepoint=True, durable=False)


class _Writing(Atomic):
    """`atomic`, with a short cut for an outermost block that succeeds. Django handles every other ending."""

    def __enter__(self) -> None:
        self._database = database = current_database()
        if database.vendor == "sqlite":
            _sqlite_turn.acquire()
        try:
            self._is_direct = getattr(database, "is_direct", False) and database.begin(self)
            if not self._is_direct:
                super().__enter__()
        except BaseException:
            self._give_up_turn()
            raise

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        try:
            if kind is not None or self._database.needs_rollback or not self._is_direct:
                return super().__exit__(kind, error, traceback)
            try:
                self._database.finish()
            except BaseException as failure:
                super().__exit__(type(failure), failure, failure.__traceback__)
                raise
        finally:
            self._give_up_turn()
        self._database.run_and_clear_commit_hooks()

    def _give_up_turn(self) -> None:
        if self._database.vendor == "sqlite":
            _sqlite_turn.release()

    def _recreate_cm(self) -> Atomic:
        return writing()  # As a decorator, each call needs a block of its own.
