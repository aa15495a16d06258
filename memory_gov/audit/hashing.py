"""The digests that the chain is made of. Stored events depend on every detail here."""

import hashlib
import hmac
from collections.abc import Mapping
from datetime import datetime
from json.encoder import encode_basestring as quoted
from typing import Any
from uuid import UUID

from memory_gov.core.jsontext import canonical
from memory_gov.core.times import utc_text

GENESIS = "0" * 64


def plain(value: Any) -> Any:
    """A value as JSON holds it: ids as strings, times in UTC with microseconds."""
    if isinstance(value, (str, int)):
        return value
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, datetime):
        return utc_text(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def digest(values: Mapping[str, Any]) -> str:
    return hashlib.sha256(_encoded(values)).hexdigest()


def salted_digest(salt: str, values: Mapping[str, Any]) -> str:
    return hmac.digest(salt.encode(), _encoded(values), "sha256").hex()


def as_json(values: Mapping[str, Any]) -> str:
    """`canonical(plain(values))`, put together here for the usual types, in one pass."""
    members = []
    for name in sorted(values):
        kind = type(value := values[name])
        if kind is int:
            text = value
        elif kind is str or isinstance(value, str):
            text = quoted(value)
        elif kind is UUID:
            text = f'"{value}"'
        elif kind is datetime:
            text = f'"{utc_text(value)}"'
        elif kind is bool:
            text = "true" if value else "false"
        elif kind is dict and all(type(key) is str for key in value):
            text = as_json(value)
        else:
            text = "[]" if kind is list and not value else canonical(plain(value))
        members.append(f"{quoted(name)}:{text}")
    return f"{{{','.join(members)}}}"


def _encoded(values: Mapping[str, Any]) -> bytes:
    # Empty values are left out, so that a column added later does not change the digest of an older row.
    kept = {name: value for name, value in values.items() if value or not (value is None or isinstance(value, str))}
    return as_json(kept).encode()
