"""Times as text. Remembered, because a transaction writes and hashes one moment many times."""

from datetime import UTC, datetime
from functools import lru_cache


@lru_cache(maxsize=64)
def utc_text(moment: datetime) -> str:
    """`2026-01-31T09:30:00.000000+00:00`"""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


@lru_cache(maxsize=64)
def sqlite_text(moment: datetime) -> str:
    """As Django stores it there."""
    return utc_text(moment)[:-6].replace("T", " ").removesuffix(".000000")
