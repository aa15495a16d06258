"""Between model instances and the driver's values, without the ORM's per-field ceremony. For hot paths only.

No `pre_init` or `post_init` signal is sent, and a model's own `__init__` or `from_db` is not called.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from itertools import repeat
from types import NoneType
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.base import ModelState

from memory_gov.core.statements import Database
from memory_gov.core.times import utc_text

Instance = TypeVar("Instance", bound=Model)

_PLAIN = ("CharField", "SlugField", "TextField", "IntegerField", "AutoField", "BooleanField")  # Stored as they are.
_QUICK = {"UUIDField": UUID, "DateTimeField": datetime}
_EXPECTED = (str, NoneType, int, UUID, datetime, list, dict)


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


def values_of(row: Model, names: Sequence[str]) -> dict[str, Any]:
    """The named columns. A deferred one is fetched."""
    held = row.__dict__
    return {name: held[name] if name in held else getattr(row, name) for name in names}


class Columns:
    """Turns some fields of an instance into the values that a statement stores."""

    def __init__(self, fields: Sequence[Any]) -> None:
        self._fields = fields
        self._names = [field.attname for field in fields]
        kinds = ((field.target_field if field.is_relation else field).get_internal_type() for field in fields)
        self._converted = [(place, _QUICK.get(kind)) for place, kind in enumerate(kinds) if not kind.endswith(_PLAIN)]

    def stored(self, row: Model, database: Database) -> list[Any]:
        values = list(map(row.__dict__.get, self._names, repeat(...)))
        if not all(map(isinstance, values, repeat(_EXPECTED))):  # Something deferred, or lazy.
            return [field.get_db_prep_save(getattr(row, field.attname), database) for field in self._fields]
        for place, quick in self._converted:
            if (value := values[place]) is None:
                continue
            is_usual = type(value) is quick
            values[place] = (
                adapted(value, database) if is_usual else self._fields[place].get_db_prep_save(value, database)
            )
        return values


def adapted(value: Any, database: Database) -> Any:
    """A number, string, id or time as the database takes it."""
    if isinstance(value, UUID):
        return value.hex
    if isinstance(value, datetime) and value.tzinfo:
        text = utc_text(value)
        return text[:-6].replace("T", " ").removesuffix(".000000") if database.vendor == "sqlite" else text
    if isinstance(value, datetime):
        return database.ops.adapt_datetimefield_value(value)
    return value


@cache
def _blueprint(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]], dict[str, str]]:
    fields = model._meta.concrete_fields
    factories = [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)]
    constants = {field.attname: field.get_default() for field in fields}
    return constants, factories, {field.name: field.attname for field in fields if field.is_relation}
