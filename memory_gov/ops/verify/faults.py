from dataclasses import dataclass
from typing import Any

from memory_gov.audit.hashing import plain


@dataclass(frozen=True)
class Fault:
    """Something that the chain does not bear out. `seq` is the event that says otherwise, if there is one."""

    message: str
    seq: int | None = None

    @classmethod
    def at(cls, event: Any, message: str) -> "Fault":
        return cls(f"event {event.seq} ({event.verb}) {message}", event.seq)

    @classmethod
    def unrecorded(cls, what: str) -> "Fault":
        return cls(f"{what} is in the database, but no event made it")

    @classmethod
    def differs(cls, event: Any, what: str, field: str, wanted: Any, found: Any) -> "Fault":
        return cls.at(event, f"leaves {what} with {field} = {_shown(wanted)}, but the database has {_shown(found)}")


def _shown(value: Any) -> str:
    return "nothing" if value in (None, "") else repr(plain(value))[:200]
