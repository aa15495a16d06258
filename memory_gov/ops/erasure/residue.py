"""Getting erased text out of SQLite's files.

`secure_delete` zeroes what is deleted, but old pages stay in the write-ahead log, and a page that was once split can
keep a stale copy of a row in its unused space. Only rewriting the file and emptying the log removes both.

The file's `user_version` counts the erasures still to be cleared. It commits with the erasure, so a crash loses none.
"""

import logging
from typing import Any

from django.db import OperationalError, connection

from memory_gov.core.transactions import writing

logger = logging.getLogger(__name__)

PATIENCE_MS = 2_000  # Writers queue behind a checkpoint while it waits for readers.


def note() -> None:
    if connection.vendor == "sqlite":
        _pragma(f"user_version = {_pragma('user_version') + 1}")


def clear() -> bool:
    """False if it has to be tried again later: a long reader, such as a backup, still needs the old pages."""
    if connection.vendor != "sqlite" or not (owed := _pragma("user_version")):
        return True
    if connection.in_atomic_block:
        return False
    try:
        if not _empty_log():  # Find out before the costly step.
            return False
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        if not _empty_log():
            return False
        with writing():
            if _pragma("user_version") == owed:
                _pragma("user_version = 0")
    except OperationalError as error:
        logger.warning("Erased text is still in the database file's unused space: %s", error)
        return False
    return True


def _empty_log() -> bool:
    usual = _pragma("busy_timeout")
    _pragma(f"busy_timeout = {PATIENCE_MS}")
    try:
        return not _pragma("wal_checkpoint(TRUNCATE)")  # Its first column is 1 when it was blocked.
    finally:
        _pragma(f"busy_timeout = {usual}")


def _pragma(statement: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {statement}")
        rows = cursor.fetchall()
    return rows[0][0] if rows else None
