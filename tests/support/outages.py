"""Make PostgreSQL refuse the writes to one table, with the code that a real fault gives."""

from contextlib import contextmanager

from django.db import close_old_connections, connection

FULL_DISK, EXCEEDED_QUOTA, READ_ONLY_DISK, BROKEN_DISK, STANDBY = "53100", "XX000", "42501", "58030", "25006"


@contextmanager
def failing(table, sqlstate):
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE 'could not extend file' USING ERRCODE = '{sqlstate}'; END $$; "
            f"CREATE TRIGGER fail BEFORE INSERT OR UPDATE ON {table} EXECUTE FUNCTION fail()"
        )
    try:
        yield
    finally:
        if not connection.in_atomic_block:
            close_old_connections()  # A real server does this after each request.
        with connection.cursor() as cursor:
            cursor.execute("DROP FUNCTION fail CASCADE")
