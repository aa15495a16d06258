"""The database as SQL sees it, tables that no model describes included."""

from django.db import connection


def everything():
    """{table: rows}, each row a dict of its columns' values as text."""
    found = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            rows = [dict(zip(names, map(_as_text, row), strict=True)) for row in cursor.fetchall()]
            found[table] = sorted(rows, key=str)
    return found


def holding(word):
    """Each `table.column` in which the word stands."""
    tables = everything().items()
    return {f"{table}.{name}" for table, rows in tables for row in rows for name in row if word in row[name].lower()}


def _as_text(value):
    return str(bytes(value) if isinstance(value, memoryview) else value)
