"""JSON Schema from annotations, so that a correction which cannot become the tool's type is refused as it is typed."""

import dataclasses
import inspect
import re
import types
import typing
from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from typing import Any
from uuid import UUID

from .arguments import DECIMAL, DURATION, is_model, is_written_as_text, type_hints

Rule = dict[str, Any]

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?"
# In the order they are tried, since a datetime is a date.
_TEXT_FORMS: dict[type, str] = {
    datetime: f"{_DATE}([T ]{_TIME})?",
    date: _DATE,
    time: _TIME,
    timedelta: DURATION,
    UUID: r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}",
    bytes: r"[A-Za-z0-9+/]*={0,2}",
}
_JSON_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    types.NoneType: "null",
    list: "array",
    dict: "object",
}


def rule_for(hint: Any, value: Any, sent: Any) -> Rule:
    """The rule for one argument. It always admits what was sent, or no other argument could be corrected."""
    kinds = [hint] if type(value) in _JSON_TYPES else [hint, type(value)]
    return next((rule for rule in map(_describe, kinds) if rule and _admits(rule, sent)), {})


def _describe(hint: Any, within: tuple[type, ...] = ()) -> Rule:
    """An empty rule where the annotation says nothing that JSON Schema can check."""
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        return _describe(inner[0], within)
    if origin is typing.Literal:
        return _one_of(inner)
    if origin in (typing.Union, types.UnionType):
        return _any_of([_describe(choice, within) for choice in inner])
    kind = origin or hint
    if not inspect.isclass(kind) or kind in within or hasattr(kind, "get_secret_value") or issubclass(kind, Flag):
        return {}
    if issubclass(kind, Enum):
        return _one_of([member.value for member in kind])
    if issubclass(kind, Decimal):
        return {"type": ["string", "number"], "pattern": f"^{DECIMAL}$"}
    if form := next((form for base, form in _TEXT_FORMS.items() if issubclass(kind, base)), None):
        return {"type": "string", "pattern": f"^{form}$"}
    if is_written_as_text(kind):
        return {"type": "string"}
    if is_model(kind) or dataclasses.is_dataclass(kind):
        return _record(kind, (*within, kind))
    if issubclass(kind, Mapping):
        return {"type": "object", "additionalProperties": _describe(inner[-1], within) if inner else {}}
    if issubclass(kind, Sequence | Set) and not issubclass(kind, str | bytearray):
        is_uniform = len(inner) == 1 or inner[1:] == (Ellipsis,)
        return {"type": "array", "items": _describe(inner[0], within) if is_uniform else {}}
    return {"type": _JSON_TYPES[kind]} if kind in _JSON_TYPES else {}


def _record(kind: Any, within: tuple[type, ...]) -> Rule:
    if not is_model(kind):
        annotated = type_hints(kind)
        hints = {field.name: annotated.get(field.name) for field in dataclasses.fields(kind) if field.init}
    elif kind.__pydantic_root_model__:
        return _describe(kind.model_fields["root"].annotation, within)
    else:
        hints = {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    rule = {
        "type": "object",
        "properties": {name: _describe(hint, within) for name, hint in hints.items()},
        "required": list(hints),
    }
    takes_extras = is_model(kind) and kind.model_config.get("extra") == "allow"
    return rule if takes_extras else {**rule, "additionalProperties": False}


def _one_of(values: Sequence[Any]) -> Rule:
    return {"enum": list(values)} if all(type(value) in (str, int, bool, types.NoneType) for value in values) else {}


def _any_of(rules: list[Rule]) -> Rule:
    if not all(rules):
        return {}
    others = [rule for rule in rules if rule != {"type": "null"}]
    if len(others) != 1 or "anyOf" in others[0]:
        return {"anyOf": rules}
    # One rule that also admits null gives the reviewer a plainer complaint than `anyOf` does.
    [rule] = others
    return {"enum": [*rule["enum"], None]} if "enum" in rule else {**rule, "type": sorted({*_types(rule), "null"})}


def _types(rule: Rule) -> list[str]:
    return [rule["type"]] if isinstance(rule["type"], str) else rule["type"]


def _admits(rule: Rule, sent: Any) -> bool:
    """Validation for the few keywords written here, which spares the client a dependency."""
    if "anyOf" in rule:
        return any(_admits(choice, sent) for choice in rule["anyOf"])
    if "enum" in rule:
        return any(sent == value and isinstance(sent, bool) == isinstance(value, bool) for value in rule["enum"])
    if not rule:
        return True
    name = next(name for kind, name in _JSON_TYPES.items() if isinstance(sent, kind))
    if name not in _types(rule) and not (name == "integer" and "number" in _types(rule)):
        return False
    if isinstance(sent, list):
        return all(_admits(rule["items"], item) for item in sent)
    if isinstance(sent, dict):
        known, rest = rule.get("properties", {}), rule.get("additionalProperties", {})
        rules = [known.get(key, rest) for key in sent]
        return known.keys() <= sent.keys() and False not in rules and all(map(_admits, rules, sent.values()))
    return not (isinstance(sent, str) and "pattern" in rule) or bool(re.fullmatch(rule["pattern"], sent, re.ASCII))
