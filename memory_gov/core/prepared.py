"""Statements that the ORM writes once and the gate and search run many times.

Building SQL takes the ORM several times as long as the database needs to run it, and PostgreSQL spends longer planning
such a statement than running it. These helpers keep the text and the plan. They are for hot paths only.
"""

import inspect
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from types import NoneType
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, CharField, Expression, Field, JSONField, Model, QuerySet, TextField, signals
from django.db.models.query import ModelIterable, get_related_populators  # type: ignore[attr-defined]

Row = TypeVar("Row")
Arguments = ParamSpec("Arguments")
Columns = list[tuple[Any, set[type]]]  # Each field, and the types of value that it stores as they are.


class prepared(Generic[Arguments, Row]):
    """Decorates a function that builds a queryset, so that calling it returns the rows as a list.

    The function runs once, with placeholders for its arguments: it may filter by them, but not look at them. They are
    numbers, strings, ids or times, and None matches nothing. `values_list` gives tuples; prefetching is not supported.
    """

    def __init__(self, build: Callable[Arguments, QuerySet[Any, Row]]) -> None:
        self._build: Callable[..., QuerySet[Any, Row]] = build
        self._plans: dict[str, _Plan] = {}

    def __call__(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> list[Row]:
        database = connections[DEFAULT_DB_ALIAS]
        if (plan := self._plans.get(database.vendor)) is None:
            slots = map(_Slot, range(len(inspect.signature(self._build).parameters)))
            plan = self._plans[database.vendor] = _Plan(self._build(*slots), database)
        rows = _run(plan.sql, [_adapted(arguments[slot], database) for slot in plan.slots], database)
        return [plan.read(row, database) for row in rows]

    def first(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Row | None:
        return next(iter(self(*arguments, **named)), None)


def select(sql: str, values: Sequence[Any]) -> list[Any]:
    """The rows of a hand-written statement that starts with SELECT, as the driver gives them."""
    return _run(sql, list(values), connections[DEFAULT_DB_ALIAS])


def insert(row: Model) -> None:
    """As `row.save(force_insert=True)`, for a model with no `save` of its own and no `auto_now` field."""
    database, model = connections[DEFAULT_DB_ALIAS], type(row)
    row._prepare_related_fields_for_save("save")  # type: ignore[attr-defined]
    sql, columns = _insertion(model, row.pk is None)
    for (number,) in _run(sql, _values(row, columns, database), database):
        row.pk = number
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    signals.post_save.send(model, instance=row, created=True, update_fields=None, raw=False, using=DEFAULT_DB_ALIAS)


def update(row: Model, *names: str) -> None:
    """As `row.save(update_fields=names)`, without signals."""
    database = connections[DEFAULT_DB_ALIAS]
    sql, columns = _update(type(row), names)
    _run(sql, _values(row, columns, database), database)


def reload(row: Model, *, keep: Sequence[str] = ()) -> None:
    """As `row.refresh_from_db()`, but the related objects named in `keep` need not be fetched again."""
    (fresh,) = _by_id(type(row))(row.pk)
    row.__dict__.update({field.attname: getattr(fresh, field.attname) for field in row._meta.concrete_fields})
    row._state.fields_cache = {name: value for name, value in row._state.fields_cache.items() if name in keep}


class _Slot(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Plan:
    def __init__(self, rows: Any, database: Any) -> None:
        compiler = rows.query.get_compiler(connection=database)
        sql, parameters = compiler.as_sql()
        # Constants are written out, since neither database can match a partial index against a parameter.
        quote = database.SchemaEditorClass(database).quote_value
        marks = ("%s" if isinstance(each, _Slot) else quote(each).replace("%", "%%") for each in parameters)
        self.sql = sql.replace("%%", "%%%%") % tuple(marks)
        self.slots = [each.place for each in parameters if isinstance(each, _Slot)]
        self._converters = compiler.get_converters([column[0] for column in compiler.select]).items()
        self._model = rows.model if rows._iterable_class is ModelIterable else None
        if self._model:
            own = compiler.klass_info["select_fields"]
            self._own = slice(own[0], own[-1] + 1)
            self._names = [column[0].target.attname for column in compiler.select[self._own]]
            self._related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)
            self._annotations = compiler.annotation_col_map.items()

    def read(self, row: Sequence[Any], database: Any) -> Any:
        values = list(row)
        for place, (converters, expression) in self._converters:
            if values[place] is not None:
                for convert in converters:
                    values[place] = convert(values[place], expression, database)
        if self._model is None:
            return tuple(values)
        instance = self._model.from_db(DEFAULT_DB_ALIAS, self._names, values[self._own])
        for related in self._related:
            related.populate(values, instance)
        for name, place in self._annotations:
            setattr(instance, name, values[place])
        return instance


def _run(sql: str, values: list[Any], database: Any) -> list[Any]:
    watched = database.queries_logged or database.execute_wrappers
    if database.vendor == "sqlite" and database.connection and not watched:
        # Django's cursor rewrites the placeholders every time, which takes longer than SQLite takes to answer.
        database.validate_no_broken_transaction()
        with database.wrap_database_errors:
            return database.connection.execute(_with_question_marks(sql), values).fetchall()
    with database.cursor() as cursor:
        if database.vendor == "postgresql" and not watched:
            # Django's cursor puts the values into the text, so the server would never see a statement twice.
            cursor.cursor = psycopg.Cursor(database.connection)
        cursor.execute(sql, values)
        return cursor.fetchall() if sql.startswith("SELECT") or " RETURNING " in sql else []


@cache
def _with_question_marks(sql: str) -> str:
    return sql % (("?",) * sql.replace("%%", "").count("%s"))


def _adapted(value: Any, database: Any) -> Any:
    if isinstance(value, UUID) and not database.features.has_native_uuid_field:
        return value.hex
    return database.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value


def _values(row: Model, columns: Columns, database: Any) -> list[Any]:
    return [
        value if type(value := getattr(row, field.attname)) in plain else field.get_db_prep_save(value, database)
        for field, plain in columns
    ]


def _columns(fields: Sequence[Any]) -> Columns:
    def plain(field: Any) -> set[type]:
        if isinstance(field, CharField | TextField):
            return {str}
        return set() if isinstance(field, JSONField) else {bool if isinstance(field, BooleanField) else int, NoneType}

    return [(field, plain(field)) for field in fields]


@cache
def _insertion(model: type[Model], numbered: bool) -> tuple[str, Columns]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if not (numbered and field.primary_key)]
    names, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    returning = f' RETURNING "{meta.pk.column}"' if numbered else ""
    return f'INSERT INTO "{meta.db_table}" ({names}) VALUES ({marks}){returning}', _columns(fields)


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, Columns]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', _columns([*fields, meta.pk])


@cache
def _by_id(model: type[Model]) -> prepared[[Any], Any]:
    return prepared(lambda pk: model._default_manager.filter(pk=pk).order_by())
