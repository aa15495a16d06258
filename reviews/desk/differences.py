"""What a correction changed in a call's arguments."""

from collections.abc import Iterator
from difflib import SequenceMatcher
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
    elif isinstance(old, list) and isinstance(new, list):
        yield from _added_and_removed([_text(item) for item in old], [_text(item) for item in new], path)
    elif (before := _text(old)) != (after := _text(new)):
        yield path, before, after


def _added_and_removed(old: list[str], new: list[str], path: str) -> Iterator[tuple[str, str, str]]:
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield path, ", ".join(old[old_start:old_end]), ", ".join(new[new_start:new_end])


def _text(value: Any) -> str:
    return "" if value is _ABSENT else jsontext.canonical(value)
