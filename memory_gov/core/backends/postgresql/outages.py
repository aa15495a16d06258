"""Every outage raises `OperationalError`, which is what the rest of the product takes to mean "try again later"."""

from types import TracebackType

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import DatabaseErrorWrapper, OperationalError

# psycopg files these as internal or programming errors.
_OUTAGES = {
    "25006",  # Read-only: the primary has become a standby.
    "25P03",  # The server ended a transaction for idling.
    "25P04",  # The server ended a transaction for taking too long.
    "42501",  # No privilege, which is also what a read-only file system is reported as.
    "XX000",  # Internal, which is also any file error without a code of its own, such as an exceeded quota.
}
# With no code: libpq's report of a lost connection, and psycopg's surprise at a goodbye that follows an answer.
_LOST_CONNECTION = (psycopg.DatabaseError, psycopg.InternalError)


class OutageWrapper(DatabaseErrorWrapper):
    wrapper: BaseDatabaseWrapper

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            return
        if _is_misfiled_outage(error):
            self.wrapper.errors_occurred = True
            self.wrapper.close_at = 0  # After a failover, only a new connection can reach the new primary.
            raise OperationalError(*error.args).with_traceback(traceback) from error
        super().__exit__(kind, error, traceback)


def _is_misfiled_outage(error: BaseException) -> bool:
    if not isinstance(error, psycopg.DatabaseError):
        return False
    return error.sqlstate in _OUTAGES if error.sqlstate else type(error) in _LOST_CONNECTION
