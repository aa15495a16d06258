"""Between model instances and the driver's values, without the ORM's per-field ceremony. For hot paths only.

No `pre_init` or `post_init` signal is sent, and a model's own `__init__` or `from_db` is not called.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from operator import itemgetter
from types import NoneType
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.base import ModelState

from memory_gov.core.statements import Database
from memory_gov.core.times import sqlite_text, utc_text

Instance = TypeVar("Instance", bound=Model)

_PLAIN = ("CharField", "SlugField", "TextField", "IntegerField", "AutoField", "BooleanField")  # Stored as they are.
_QUICK = {"UUIDField": UUID, "DateTimeField": datetime}
_EXPECTED = (str, NoneType, int, UUID, datetime, list, dict)


def build(model: type[Instance], **given: Any) -> Instance:
    """As `model(**given)`. Related objects must have been saved."""
    constants, factories, relations = _blueprint(model)
    row, related = model.__new__(model), {}
    row.__dict__ = values = constants | given
    if len(values) > len(constants):
        for name in given.keys() - constants:
            if name not in relations:
                raise TypeError(f"{model.__name__} has no field {name!r}.")
            related[name] = other = values.pop(name)
            values[relations[name]] = None if other is None else other.pk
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
    row.__dict__ = dict(zip(names, values, strict=True), _state=state)
    return row


def values_of(row: Model, names: Sequence[str]) -> dict[str, Any]:
    """The named columns. A deferred one is fetched."""
    held = row.__dict__
    return {name: held[name] if name in held else getattr(row, name) for name in names}


class Columns:
    """Turns some fields of an instance into the values that a statement stores."""

    def __init__(self, fields: Sequence[Any]) -> None:
        self._fields = fields
        self._pick = itemgetter(*(field.attname for field in fields), "_state")  # One alone would not give a tuple.
        kinds = ((field.target_field if field.is_relation else field).get_internal_type() for field in fields)
        self._converted = [(place, _QUICK.get(kind)) for place, kind in enumerate(kinds) if not kind.endswith(_PLAIN)]
        self._seen: set[type] = set()

    def stored(self, row: Model, database: Database) -> list[Any]:
        try:
            *values, _ = self._pick(row.__dict__)
        except KeyError:  # Something is deferred.
            return self._stored_by_django(row, database)
        if not self._seen.issuperset(map(type, values)):
            if not all(isinstance(value, _EXPECTED) for value in values):  # Such as a lazy string.
                return self._stored_by_django(row, database)
            self._seen.update(map(type, values))
        for place, quick in self._converted:
            if (value := values[place]) is None:
                continue
            if type(value) is quick:
                values[place] = adapted(value, database)
            elif quick is None and value == []:  # The usual JSON.
                values[place] = "[]"
            else:
                values[place] = self._fields[place].get_db_prep_save(value, database)
        return values

    def _stored_by_django(self, row: Model, database: Database) -> list[Any]:
        return [field.get_db_prep_save(getattr(row, field.attname), database) for field in self._fields]


def adapted(value: Any, database: Database) -> Any:
    """A number, string, id or time as the database takes it."""
    if isinstance(value, UUID):
        return value.hex
    if not isinstance(value, datetime):
        return value
    if value.tzinfo is None:
        return database.ops.adapt_datetimefield_value(value)
    return sqlite_text(value) if database.vendor == "sqlite" else utc_text(value)


@cache
def _blueprint(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]], dict[str, str]]:
    fields = model._meta.concrete_fields
    factories = [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)]
    constants = {field.attname: field.get_default() for field in fields}
    return constants, factories, {field.name: field.attname for field in fields if field.is_relation}
