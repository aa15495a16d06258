"""libpq's pipeline mode, used directly so that a statement needs no cursor of its own."""

import itertools
import select
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult
from psycopg.types.datetime import TimestamptzLoader

from memory_gov.core.backends.direct import Statement, with_marks

TRUSTED_SECONDS = 2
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
        self._answered_at = 0.0
        self._requests: list[str | None] = []  # Those on their way: the statement that each prepares, if any.

    def send_ahead(self, statement: Statement) -> None:
        """Have the server begin on a write. Nothing else may use the connection until `start` or `abandon`."""
        self._send([statement], is_last=False)

    def start(self, statements: Sequence[Statement]) -> None:
        """Send the statements. Nothing else may use the connection until `finish`."""
        self._send(statements, is_last=True)

    def finish(self) -> list[list[Any]]:
        """Each sent statement's rows. The first that failed raises its error, and those after it have not run."""
        return [[] if result.status == _DONE else self._rows(result) for result in self._receive()]

    def abandon(self) -> None:
        """Free the connection of what was sent ahead, whether or not it worked."""
        if self._requests and not self._connection.closed:
            self._send([], is_last=True)
            self._receive()

    def is_surely_alive(self) -> bool:
        """Whether the server answered a moment ago, and has said nothing since, such as goodbye."""
        is_recent = time.monotonic() - self._answered_at < TRUSTED_SECONDS
        return is_recent and not self._connection.closed and not self._poll(to_write=False, timeout=0)

    def _send(self, statements: Sequence[Statement], *, is_last: bool) -> None:
        wire, dump = self._connection.pgconn, self._transformer.dump_sequence
        dumped = [(sql, dump(values, [_TEXT] * len(values)) if values else []) for sql, values in statements]
        try:
            wire.enter_pipeline_mode()
            for sql, values in dumped:
                if sql not in self._names:
                    self._names[sql] = b"memory_gov_%d" % next(self._numbers)
                    wire.send_prepare(self._names[sql], _numbered(sql))
                    self._requests.append(sql)
                wire.send_query_prepared(self._names[sql], values)
                self._requests.append(None)
            if is_last:
                wire.pipeline_sync()
            while wire.flush():
                self._wait(to_write=True)
        except BaseException:
            self._connection.close()
            raise

    def _receive(self) -> list[PGresult]:
        wire, results = self._connection.pgconn, []
        requests, self._requests = self._requests, []
        try:
            for prepared in requests:
                result = self._next_result()
                wire.get_result()  # A None follows each request's result.
                if prepared is None:
                    results.append(result)
                elif result.status != _DONE:
                    del self._names[prepared]
                    results.append(result)
            self._next_result()  # The answer to the sync.
            wire.exit_pipeline_mode()
        except BaseException:
            self._connection.close()  # Answers that are still on their way would be taken for the next statement's.
            raise
        self._answered_at = time.monotonic()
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
        self._poll(to_write=to_write)
        self._connection.pgconn.consume_input()

    def _poll(self, *, to_write: bool, timeout: Literal[0] | None = None) -> bool:
        socket = self._connection.pgconn.socket
        if not hasattr(select, "poll"):  # Windows. Elsewhere `select` fails once a thousand sockets are open.
            return any(select.select([socket], [socket] if to_write else [], [], timeout))
        waiter = select.poll()
        waiter.register(socket, select.POLLIN | (select.POLLOUT if to_write else 0))
        return bool(waiter.poll(timeout))

    def _rows(self, result: PGresult) -> list[Any]:
        if result.status == _FAILED:
            error = psycopg.errors.error_from_result(result)
            if error.sqlstate in _PREPARE_AGAIN:
                self._names.clear()
            raise error
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> bytes:
    return with_marks(sql, "${}".format).encode()
