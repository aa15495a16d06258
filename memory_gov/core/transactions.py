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
        database = current_database()
        if database.vendor == "sqlite":
            _sqlite_turn.acquire()
        try:
            if getattr(database, "is_direct", False) and not database.in_atomic_block:
                database.close_if_health_check_failed()
                database.ensure_connection()
                if database.autocommit:
                    return database.begin(self)
            super().__enter__()
        except BaseException:
            self._give_up_turn(database)
            raise

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        database = current_database()
        try:
            is_outermost = getattr(database, "is_direct", False) and database.atomic_blocks == [self]
            if kind is not None or database.needs_rollback or not (is_outermost and database.commit_on_exit):
                return super().__exit__(kind, error, traceback)
            try:
                database.finish()
            except BaseException as failure:
                super().__exit__(type(failure), failure, failure.__traceback__)
                raise
            database.run_and_clear_commit_hooks()
        finally:
            self._give_up_turn(database)

    @staticmethod
    def _give_up_turn(database: Any) -> None:
        if database.vendor == "sqlite":
            _sqlite_turn.release()
