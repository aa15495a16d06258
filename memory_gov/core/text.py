"""Checks and comparisons for the text that people and agents send."""

import re

from memory_gov.core import limits
from memory_gov.core.errors import Invalid
from memory_gov.core.jsontext import check_text

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def fold(text: str) -> str:
    """Two texts are the same memory when this makes them equal."""
    return " ".join(text.casefold().split())


def one_line(text: str) -> str:
    return " ".join(text.split())


def clean_text(text: str, *, field: str, limit: int = limits.REASON_CHARS, required: bool = False) -> str:
    """Prose as it is stored: trimmed, with one kind of line ending."""
    check_text(text, field=field)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if required and not text:
        raise Invalid("must not be blank.", field=field)
    if len(text) > limit:
        raise Invalid(f"is {len(text):,} characters long; the limit is {limit:,}.", field=field)
    return text


def clean_label(text: str, *, field: str, required: bool = False) -> str:
    """A short name on one line, such as a tool or a topic."""
    text = clean_text(text, field=field, limit=limits.NAME_CHARS, required=required)
    if not text.isprintable() and (found := _CONTROL.search(text)):
        raise Invalid(f"holds the control character \\u{ord(found[0]):04x}.", field=field)
    return text


def check_identifier(text: str, *, field: str) -> str:
    """A case key or user id. These name a scope, so they are compared exactly and never tidied."""
    if clean_label(text, field=field, required=True) != text:
        raise Invalid("starts or ends with white space, which would name a different scope.", field=field)
    return text
