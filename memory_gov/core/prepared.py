"""Statements that the ORM writes once and the gate and search run many times.

Building SQL takes the ORM several times as long as the database needs to run it, and PostgreSQL spends longer planning
such a statement than running it. These helpers keep the text and the plan. They are for hot paths only.
"""

import inspect
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import ModelIterable
from django.db.models.signals import post_save

from memory_gov.core.backends.direct import Insertion
from memory_gov.core.fields import LateIdField
from memory_gov.core.rows import Columns, adapted, restored
from memory_gov.core.statements import Database, Reading, current_database, finish_writes, run, write, write_row

Row = TypeVar("Row")
Instance = TypeVar("Instance", bound=Model)
Arguments = ParamSpec("Arguments")


class prepared(Generic[Arguments, Row]):
    """Decorates a function that builds a queryset, so that calling it returns the rows as a list.

    The function runs once, with placeholders for its arguments: it may filter by them, but not look at them. They are
    numbers, strings, ids or times, and None matches nothing. `values_list` gives tuples; prefetching is not supported.
    """

    def __init__(self, build: Callable[Arguments, QuerySet[Any, Row]]) -> None:
        self._build: Callable[..., QuerySet[Any, Row]] = build
        self._signature = inspect.signature(build)
        self._plans: dict[str, _Plan] = {}

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> list[Row]:
        return self.later(*arguments, **named).rows

    def first(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Row | None:
        return self.later(*arguments, **named).first

    def later(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Reading[Row]:
        """The query, not yet run, so that it can share a round trip with others."""
        given = self._signature.bind(*arguments, **named).args if named else arguments
        database = current_database()
        if (plan := self._plans.get(database.vendor)) is None:
            slots = map(_Slot, range(len(self._signature.parameters)))
            plan = self._plans[database.vendor] = _Plan(self._build(*slots), database)
        values = [each if type(each := given[slot]) in (int, str) else adapted(each, database) for slot in plan.slots]
        return Reading(database, plan.sql, values, plan.read)


def select(sql: str, values: Sequence[Any]) -> list[Any]:
    """The rows of a hand-written statement that starts with SELECT, as the driver gives them."""
    return run(current_database(), sql, values)


def insert(row: Model) -> None:
    """As `row.save(force_insert=True)`, for a model with no `save` of its own and no `auto_now` field.

    Inside a transaction on PostgreSQL the statement waits for the next one, unless the row's id is needed first.
    """
    database, model, values = current_database(), type(row), row.__dict__
    for name, related in row._state.fields_cache.items():
        if related is not None and (related._state.adding or values.get(f"{name}_id") is None):
            row._prepare_related_fields_for_save("save")  # type: ignore[attr-defined]
            break
    key = model._meta.pk
    numbered = values[key.attname] is None
    insertion, columns = _insertion(model, numbered)
    stored = columns.stored(row, database)
    if not numbered:
        write(database, insertion.sql(1), stored)
    elif isinstance(key, LateIdField):
        del values[key.attname]
        write_row(database, insertion, stored, partial(values.__setitem__, key.attname))
    else:
        write_row(database, insertion, stored, partial(values.__setitem__, key.attname))
        finish_writes(database)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    announce_saved(row)


def announce_saved(row: Model) -> None:
    post_save.send(type(row), instance=row, created=True, update_fields=None, raw=False, using=DEFAULT_DB_ALIAS)


def next_id(model: type[Model]) -> Reading[int] | None:
    """An id for a row that is about to be made, where `insert` would need a round trip of its own to learn it."""
    database = current_database()
    if database.vendor != "postgresql":
        return None
    return Reading(database, _numbering(model), [], lambda row, _: row[0])


def update(row: Model, *names: str) -> None:
    """As `row.save(update_fields=names)`, without signals."""
    database = current_database()
    sql, columns = _update(type(row), names)
    write(database, sql, columns.stored(row, database))


def reload(row: Instance, *, keep: Sequence[str] = (), changed: Instance | None = None) -> None:
    """As `row.refresh_from_db()`, but the related objects named in `keep` need not be fetched again.

    `changed` saves the query: a copy, just read, that holds every column that can have changed.
    """
    (fresh,) = [changed] if changed else _by_id(type(row))(row.pk)
    row.__dict__.update(fresh.__dict__, _state=row._state)
    row._state.fields_cache = {name: value for name, value in row._state.fields_cache.items() if name in keep}


class _Slot(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Plan:
    def __init__(self, rows: Any, database: Database) -> None:
        compiler = rows.query.get_compiler(connection=database)
        sql, parameters = compiler.as_sql()
        # Constants are written out, since neither database can match a partial index against a parameter.
        quote = database.SchemaEditorClass(database).quote_value
        marks = ("%s" if isinstance(each, _Slot) else quote(each).replace("%", "%%") for each in parameters)
        self.sql = sql.replace("%%", "%%%%") % tuple(marks)
        self.slots = [each.place for each in parameters if isinstance(each, _Slot)]
        converters = compiler.get_converters([column[0] for column in compiler.select])
        self._converters = [(place, _reader(*how)) for place, how in converters.items()]
        self._shape = _Shape(compiler.klass_info, compiler.select) if rows._iterable_class is ModelIterable else None
        self._annotations = compiler.annotation_col_map.items()

    def read(self, row: Sequence[Any], database: Database) -> Any:
        values = list(row)
        for place, read in self._converters:
            if values[place] is not None:
                values[place] = read(values[place], database)
        if self._shape is None:
            return tuple(values)
        instance = self._shape.read(values)
        for name, place in self._annotations:
            setattr(instance, name, values[place])
        return instance


def _reader(converters: list[Any], expression: Any) -> Callable[[Any, Database], Any]:
    """Django's conversion of one column, with short cuts for its usual values."""

    def by_django(value: Any, database: Database) -> Any:
        for convert in converters:
            value = convert(value, expression, database)
        return value

    def time(value: Any, database: Database) -> Any:
        is_bare = type(value) is datetime and value.tzinfo is None  # SQLite keeps UTC without saying so.
        return value.replace(tzinfo=UTC) if is_bare else by_django(value, database)

    def json(value: Any, database: Database) -> Any:
        return [] if value == "[]" else by_django(value, database)

    return {"DateTimeField": time, "JSONField": json}.get(expression.output_field.get_internal_type(), by_django)


class _Shape:
    """Where one model's columns lie in a row, and those of the models that `select_related` joined to it."""

    def __init__(self, info: dict[str, Any], selected: Sequence[Any]) -> None:
        self._info = info
        self._span = slice(info["select_fields"][0], info["select_fields"][-1] + 1)
        self._names = [column[0].target.attname for column in selected[self._span]]
        self._key = self._span.start + self._names.index(info["model"]._meta.pk.attname)
        self._joined = [_Shape(each, selected) for each in info.get("related_klass_infos", ())]

    def read(self, values: list[Any]) -> Any:
        if values[self._key] is None:
            return None
        instance = restored(self._info["model"], self._names, values[self._span])
        for shape in self._joined:
            related = shape.read(values)
            shape._info["local_setter"](instance, related)
            if related is not None:
                shape._info["remote_setter"](related, instance)
        return instance


@cache
def _insertion(model: type[Model], numbered: bool) -> tuple[Insertion, Columns]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if not (numbered and field.primary_key)]
    names, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    returning = f' RETURNING "{meta.pk.column}"' if numbered else ""
    return Insertion(f'INSERT INTO "{meta.db_table}" ({names})', f"({marks})", returning), Columns(fields)


@cache
def _numbering(model: type[Model]) -> str:
    ((sequence,),) = select("SELECT pg_get_serial_sequence(%s, %s)", [model._meta.db_table, model._meta.pk.column])
    return f"SELECT nextval('{sequence}')"


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, Columns]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', Columns([*fields, meta.pk])


@cache
def _by_id(model: type[Model]) -> prepared[[Any], Any]:
    return prepared(lambda pk: model._default_manager.filter(pk=pk).order_by())
