"""Signed statements of where a chain stood, to be kept where the database's owner cannot change them."""

import hashlib
import hmac
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from memory_gov.access.models import Project
from memory_gov.audit import hashing
from memory_gov.audit.models import Chain
from memory_gov.core.errors import Unreadable
from memory_gov.core.jsontext import canonical

FORMAT = "memory-gov-checkpoint/1"
MOST_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class Checkpoint:
    format: str
    project: str
    chain_id: str
    seq: int
    hash: str
    at: str
    public_key: str
    signature: str

    @property
    def line(self) -> str:
        return canonical(asdict(self))

    @property
    def message(self) -> bytes:
        return canonical({name: value for name, value in asdict(self).items() if name != "signature"}).encode()

    @property
    def is_signed(self) -> bool:
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.public_key))
            key.verify(bytes.fromhex(self.signature), self.message)
        except (InvalidSignature, ValueError):
            return False
        return True


_SHAPE = TypeAdapter(Checkpoint)


def checkpoint_of(project: Project) -> Checkpoint:
    head = Chain.objects.get(pk=project.chain_id)
    now = hashing.plain(timezone.now())
    draft = Checkpoint(FORMAT, project.slug, str(head.pk), head.seq, head.hash, now, public_key(), signature="")
    return replace(draft, signature=_private_key().sign(draft.message).hex())


def public_key() -> str:
    return _private_key().public_key().public_bytes_raw().hex()


def read_checkpoints(path: Path, *, trusted_keys: set[str]) -> list[Checkpoint]:
    """Every checkpoint in a file, one after another or in an array. Each must be signed by a trusted key."""
    found = []
    for number, document in enumerate(_documents(path), 1):
        which = f"Checkpoint {number} in {path}"
        checkpoint = _checkpoint(document, which)
        if not checkpoint.is_signed:
            raise Unreadable(f"{which} was changed after it was signed.")
        if checkpoint.public_key not in trusted_keys:
            raise Unreadable(
                f"{which} was signed by the key {checkpoint.public_key}, which is not this server's. "
                "If that was the server's key at the time, name it with --public-key."
            )
        found.append(checkpoint)
    if not found:
        raise Unreadable(f"{path} holds no checkpoint.")
    return found


def _checkpoint(document: Any, which: str) -> Checkpoint:
    """JSON tools respell times and numbers, so these are put back as they were signed."""
    try:
        checkpoint = _SHAPE.validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "it is not an object"
        raise Unreadable(f"{which} is not one that `memory-gov checkpoint` wrote ({cause}).") from None
    with suppress(ValueError, OverflowError):
        if (at := datetime.fromisoformat(checkpoint.at)).tzinfo:
            return replace(checkpoint, at=hashing.plain(at))
    return checkpoint


def _documents(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
        if len(raw) > MOST_BYTES:
            raise Unreadable(f"{path} is larger than {MOST_BYTES // 2**20} MB, so it is not a file of checkpoints.")
        text = raw.decode(json.detect_encoding(raw))
        decoder, position = json.JSONDecoder(), 0
        while position < len(text):
            if text[position].isspace() or text[position] == "\ufeff":  # Appending can leave a mark on any line.
                position += 1
                continue
            document, position = decoder.raw_decode(text, position)
            yield from document if isinstance(document, list) else [document]
    except OSError as error:
        raise Unreadable(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{path} is not a file of checkpoints: {error}.") from None


def _private_key() -> Ed25519PrivateKey:
    # From the secret key, which is in neither the database nor a backup.
    seed = hmac.digest(settings.SECRET_KEY.encode(), b"memory-gov checkpoint key", hashlib.sha256)
    return Ed25519PrivateKey.from_private_bytes(seed)
