"""libpq's pipeline mode. psycopg's own wrapper of it costs more in Python than the round trips that it saves."""

import itertools
import select
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult
from psycopg.types.datetime import TimestamptzLoader

from memory_gov.core.backends.direct import Statement

# The server has forgotten a statement, or a migration has changed the type of a column that it reads.
_PREPARE_AGAIN = ("26000", "0A000")
_DONE, _FAILED, _TEXT = ExecStatus.COMMAND_OK, ExecStatus.FATAL_ERROR, PyFormat.TEXT


class Pipeline:
    """One connection's prepared statements."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        context = psycopg.Cursor(connection)
        # Django's loader, written in Python, only restates the time zone that the session already has.
        context.adapters.register_loader("timestamptz", TimestamptzLoader)
        self._transformer = Transformer(context)
        self._names: dict[str, bytes] = {}
        self._numbers = itertools.count()

    def run(self, statements: Sequence[Statement]) -> list[list[Any]]:
        """Each statement's rows. The first that fails raises its error, and those after it do not run."""
        dumped = [(sql, self._dumped(values)) for sql, values in statements]
        try:
            results = self._exchange(dumped)
        except BaseException:
            self._connection.close()  # Answers that are still on their way would be taken for the next statement's.
            raise
        return [[] if result.status == _DONE else self._rows(result) for result in results]

    def _dumped(self, values: Sequence[Any]) -> Sequence[Any]:
        return self._transformer.dump_sequence(values, [_TEXT] * len(values)) if values else ()

    def _exchange(self, statements: Sequence[Statement]) -> list[PGresult]:
        wire = self._connection.pgconn
        wire.enter_pipeline_mode()
        preparing: list[str | None] = []  # For each request, the statement that it prepares, if any.
        for sql, values in statements:
            if sql not in self._names:
                self._names[sql] = b"memory_gov_%d" % next(self._numbers)
                wire.send_prepare(self._names[sql], _numbered(sql))
                preparing.append(sql)
            wire.send_query_prepared(self._names[sql], values)
            preparing.append(None)
        wire.pipeline_sync()
        while wire.flush():
            self._wait(to_write=True)

        results = []
        for prepared in preparing:
            result = self._next_result()
            wire.get_result()  # A None follows each request's result.
            if prepared is None:
                results.append(result)
            elif result.status != _DONE:
                del self._names[prepared]
                results.append(result)
        self._next_result()  # The answer to the sync.
        wire.exit_pipeline_mode()
        return results

    def _next_result(self) -> PGresult:
        wire = self._connection.pgconn
        while wire.is_busy():
            self._wait(to_write=False)
        if (result := wire.get_result()) is None:
            raise psycopg.OperationalError("The server closed the connection.")
        return result

    def _wait(self, *, to_write: bool) -> None:
        # libpq would wait by itself, but with the interpreter's lock held.
        wire = self._connection.pgconn
        if hasattr(select, "poll"):
            waiter = select.poll()
            waiter.register(wire.socket, select.POLLIN | (select.POLLOUT if to_write else 0))
            waiter.poll()
        else:  # Windows. Elsewhere `select` fails once a thousand sockets are open.
            select.select([wire.socket], [wire.socket] if to_write else [], [])
        wire.consume_input()

    def _rows(self, result: PGresult) -> list[Any]:
        if result.status == _FAILED:
            error = psycopg.errors.error_from_result(result)
            if error.sqlstate in _PREPARE_AGAIN:
                self._names.clear()
            raise error if error.sqlstate else psycopg.OperationalError(str(error))
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> bytes:
    count = sql.replace("%%", "").count("%s")
    return (sql % tuple(f"${number + 1}" for number in range(count))).encode()
