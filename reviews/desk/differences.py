"""What a correction changed in a call's arguments."""

from collections.abc import Iterator
from typing import Any

from memory_gov.core import jsontext

_ABSENT = object()


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, str, str]]:
    """Each changed value's path, with its JSON before and after. One that was added or removed has one side blank."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differences(old.get(name, _ABSENT), new.get(name, _ABSENT), f"{path} {name}".strip())
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True), 1):
            yield from differences(*pair, f"{path} {number}")
    elif (before := _text(old)) != (after := _text(new)):
        yield path, before, after


def _text(value: Any) -> str:
    return "" if value is _ABSENT else jsontext.canonical(value)
