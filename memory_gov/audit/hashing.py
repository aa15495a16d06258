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
_AS_IS = (str, int)


def plain(value: Any) -> Any:
    """A value as JSON holds it: ids as strings, times in UTC with microseconds."""
    if isinstance(value, (str, int)):
        return value
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, datetime):
        return utc_text(value)
    if isinstance(value, (dict, Mapping)):
        return {key: item if type(item) in _AS_IS else plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def digest(values: Mapping[str, Any]) -> str:
    return hashlib.sha256(_encoded(values)).hexdigest()


def salted_digest(salt: str, values: Mapping[str, Any]) -> str:
    return hmac.digest(salt.encode(), _encoded(values), "sha256").hex()


def _encoded(values: Mapping[str, Any]) -> bytes:
    """`canonical(plain(values))`, put together here for the usual types, which is several times quicker.

    Empty values are left out, so that a column added later does not change the digest of an older row.
    """
    members = []
    for name, value in sorted(values.items()):
        kind = type(value)
        if value is None or (kind is str and not value):
            continue
        if kind is int:
            members.append(f"{quoted(name)}:{value}")
        elif isinstance(text := value if kind is str else plain(value), str):
            members += [f"{quoted(name)}:{quoted(text)}"] if text else []
        else:
            members.append(f"{quoted(name)}:{canonical(text)}")
    return f"{{{','.join(members)}}}".encode()
