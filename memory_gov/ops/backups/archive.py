"""The backup file: gzipped JSON Lines.

A header, then for each table an object that names its columns and an array for each row, and last the SHA-256 of
every line before. Released backups depend on every detail here.
"""

import base64
import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any
from uuid import UUID

from django.utils.duration import duration_iso_string

from memory_gov.core.errors import Unreadable

FORMAT = "memory-gov-backup/1"
_OPENING = b'{"format":"memory-gov-backup/'
MOST_LINE_BYTES = 64 * 1024 * 1024


def write(file: IO[bytes], header: dict[str, Any], entries: Iterable[Any]) -> None:
    digest = hashlib.sha256()
    with gzip.GzipFile(filename="", fileobj=file, mode="wb", compresslevel=4, mtime=0) as packed:

        def put(entry: Any) -> None:
            line = f"{_ENCODER.encode(entry)}\n".encode()
            digest.update(line)
            packed.write(line)

        put({"format": FORMAT, **header})
        for entry in entries:
            put(entry)
        put({"sha256": digest.hexdigest()})


def is_backup(path: Path) -> bool:
    try:
        with gzip.open(path) as packed:
            return packed.read(len(_OPENING)) == _OPENING
    except (OSError, EOFError, zlib.error):
        return False


def check(path: Path) -> dict[str, Any]:
    """Read the whole file, and return its header if nothing in it is damaged."""
    lines = _lines(path)
    first = next(lines)
    for _ in lines:
        pass
    header: dict[str, Any] = json.loads(first)
    if header["format"] != FORMAT:
        raise Unreadable(f"{path} is in the format {header['format']}, from a later release. Upgrade memory-gov first.")
    return header


def entries(path: Path) -> Iterator[Any]:
    lines = _lines(path)
    next(lines)
    return map(json.loads, lines)


def _lines(path: Path) -> Iterator[bytes]:
    """Every line but the last, which is checked against them."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            packed = gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # noqa: SIM115  (It may be unpacked.)
            previous = packed.readline(MOST_LINE_BYTES)
            if not previous.startswith(_OPENING):
                raise Unreadable(f"{path} is not a memory-gov backup, or its start is damaged.")
            while line := packed.readline(MOST_LINE_BYTES):
                digest.update(previous)
                yield previous
                previous = line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = "it is cut short" if isinstance(error, EOFError) else error
        raise Unreadable(f"{path} is damaged: {cause}.") from None
    except OSError as error:
        raise Unreadable(f"{path} cannot be read: {error.strerror}.") from None
    if previous != b'{"sha256":"%s"}\n' % digest.hexdigest().encode():
        raise Unreadable(f"{path} is damaged: it does not end with the checksum of its contents.")


def _as_text(value: Any) -> str:
    """Each as its field's `to_python` reads it. Django's own encoder would drop the microseconds that seals cover."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | Decimal):
        return str(value)
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


_ENCODER = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=_as_text)
