"""Statements that the ORM writes once and the gate runs many times.

Building SQL takes the ORM several times as long as the database needs to run it, and PostgreSQL spends longer planning
such a statement than running it. These helpers keep the text and the plan. They are for the gate's hot path only.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, Field, Model, QuerySet, signals
from django.db.models.query import ModelIterable, get_related_populators  # type: ignore[attr-defined]

Row = TypeVar("Row")
Arguments = ParamSpec("Arguments")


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
        with _cursor(database) as cursor:
            cursor.execute(plan.sql, [_adapted(arguments[slot], database) for slot in plan.slots])
            return [plan.read(row, database) for row in cursor.fetchall()]

    def first(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Row | None:
        return next(iter(self(*arguments, **named)), None)


def insert(row: Model) -> None:
    """As `row.save(force_insert=True)`, for a model that does not override `save`."""
    database, model, meta = connections[DEFAULT_DB_ALIAS], type(row), row._meta
    row._prepare_related_fields_for_save("save")  # type: ignore[attr-defined]
    sql, fields = _insertion(model, row.pk is None, database.vendor)
    with _cursor(database) as cursor:
        cursor.execute(sql, [field.get_db_prep_save(field.pre_save(row, True), database) for field in fields])
        if row.pk is None:
            setattr(row, meta.pk.attname, cursor.lastrowid if database.vendor == "sqlite" else cursor.fetchone()[0])
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    signals.post_save.send(model, instance=row, created=True, update_fields=None, raw=False, using=DEFAULT_DB_ALIAS)


def update(row: Model, *names: str) -> None:
    """As `row.save(update_fields=names)`, without signals."""
    database = connections[DEFAULT_DB_ALIAS]
    sql, fields = _update(type(row), names)
    with _cursor(database) as cursor:
        cursor.execute(sql, [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields])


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


def _cursor(database: Any) -> AbstractContextManager[CursorWrapper]:
    cursor = database.cursor()
    if database.vendor == "postgresql":
        from django.db.backends.postgresql.base import ServerBindingCursor

        # Django's own cursor puts the values into the text, so the server would never see a statement twice.
        cursor.cursor = ServerBindingCursor(database.connection)
    return cursor


def _adapted(value: Any, database: Any) -> Any:
    if isinstance(value, UUID) and not database.features.has_native_uuid_field:
        return value.hex
    return database.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value


@cache
def _insertion(model: type[Model], numbered: bool, vendor: str) -> tuple[str, list[Any]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if not (numbered and field.primary_key)]
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    returning = f' RETURNING "{meta.pk.column}"' if numbered and vendor == "postgresql" else ""
    return f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({marks}){returning}', fields


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', [*fields, meta.pk]


@cache
def _by_id(model: type[Model]) -> prepared[[Any], Any]:
    return prepared(lambda pk: model._default_manager.filter(pk=pk).order_by())
