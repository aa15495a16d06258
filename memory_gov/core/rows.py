"""Between model instances and the driver's values, without the ORM's per-field ceremony. For hot paths only.

No `pre_init` or `post_init` signal is sent, and a model's own `__init__` or `from_db` is not called.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from types import NoneType
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BooleanField, CharField, JSONField, Model, TextField
from django.db.models.base import ModelState

from memory_gov.core.statements import Database

Instance = TypeVar("Instance", bound=Model)
Columns = list[tuple[Any, set[type]]]  # Each field, and the types of value that it stores as they are.


def build(model: type[Instance], **given: Any) -> Instance:
    """As `model(**given)`. Related objects must have been saved."""
    constants, factories, relations = _blueprint(model)
    row, related = model.__new__(model), {}
    values = row.__dict__
    values.update(constants)
    for name, value in given.items():
        if name in constants:
            values[name] = value
        elif name in relations:
            related[name] = value
            values[relations[name]] = None if value is None else value.pk
        else:
            raise TypeError(f"{model.__name__} has no field {name!r}.")
    for name, make in factories:
        if name not in given:
            values[name] = make()
    values["_state"] = state = ModelState()
    state.fields_cache = related
    return row


def restored(model: type[Instance], names: Sequence[str], values: Sequence[Any]) -> Instance:
    """As `model.from_db`."""
    row, state = model.__new__(model), ModelState()
    state.adding, state.db, state.fields_cache = False, DEFAULT_DB_ALIAS, {}
    row.__dict__.update(zip(names, values, strict=True), _state=state)
    return row


def columns_of(fields: Sequence[Any]) -> Columns:
    def plain(field: Any) -> set[type]:
        if isinstance(field, CharField | TextField):
            return {str}
        return set() if isinstance(field, JSONField) else {bool if isinstance(field, BooleanField) else int, NoneType}

    return [(field, plain(field)) for field in fields]


def stored_values(row: Model, columns: Columns, database: Database) -> list[Any]:
    held = row.__dict__
    return [
        value if type(value := held.get(field.attname, ...)) in plain else _stored(row, field, value, database)
        for field, plain in columns
    ]


def adapted(value: Any, database: Database) -> Any:
    """A number, string, id or time as the database takes it."""
    if database.vendor != "sqlite":
        return value
    if isinstance(value, UUID):
        return value.hex
    if isinstance(value, datetime):
        return str(value)[:-6] if value.tzinfo is UTC else database.ops.adapt_datetimefield_value(value)
    return value


def _stored(row: Model, field: Any, value: Any, database: Database) -> Any:
    if type(value) is UUID and field.get_internal_type() in ("UUIDField", "ForeignKey", "OneToOneField"):
        return adapted(value, database)
    if type(value) is datetime and value.tzinfo and field.get_internal_type() == "DateTimeField":
        return adapted(value, database)
    return field.get_db_prep_save(getattr(row, field.attname), database)


@cache
def _blueprint(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]], dict[str, str]]:
    fields = model._meta.concrete_fields
    factories = [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)]
    constants = {field.attname: field.get_default() for field in fields}
    return constants, factories, {field.name: field.attname for field in fields if field.is_relation}
