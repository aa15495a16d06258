"""Whether a call is the one that was rejected. Every doubt counts as a match."""

from decimal import Decimal, InvalidOperation
from typing import Any


def same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def same_arguments(args: dict[str, Any], blocked: dict[str, Any]) -> bool:
    """Each blocked argument is alike in the call, or missing from it (the tool might fill it in)."""
    return all(
        not (given := _values_named(args, name)) or any(alike(value, wanted) for value in given)
        for name, wanted in blocked.items()
    )


def same_call(args: dict[str, Any], blocked: dict[str, Any]) -> bool:
    """As `same_arguments`, and the call adds no argument of its own."""
    adds = any(
        value is not None and not any(same_name(name, known) for known in blocked) for name, value in args.items()
    )
    return not adds and same_arguments(args, blocked)


def alike(value: Any, wanted: Any) -> bool:
    if isinstance(value, dict) and isinstance(wanted, dict):
        return same_call(value, wanted)
    if isinstance(value, list) and isinstance(wanted, list):
        return len(value) == len(wanted) and all(map(alike, value, wanted))
    if isinstance(value, dict | list) or isinstance(wanted, dict | list):
        return False
    return _loose(value) == _loose(wanted)


def _values_named(args: dict[str, Any], name: str) -> list[Any]:
    return [value for key, value in args.items() if value is not None and same_name(key, name)]


def _loose(value: Any) -> str | Decimal:
    text = str(value).strip().casefold()
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text
