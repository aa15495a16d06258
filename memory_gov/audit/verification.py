"""Checking that a chain is whole."""

from collections.abc import Iterator

from memory_gov.audit.hashing import GENESIS
from memory_gov.audit.models import Chain, Event

BATCH = 2_000


class BrokenChain(Exception):
    def __init__(self, seq: int, cause: str) -> None:
        self.seq = seq
        super().__init__(f"event {seq} {cause}")


def verified_events(chain: Chain) -> Iterator[Event]:
    """Yield the events up to the given head in order, in constant memory, or raise at the first bad one."""
    seq, previous = 0, GENESIS
    while batch := list(chain.events.filter(seq__gt=seq, seq__lte=chain.seq).order_by("seq")[:BATCH]):
        for event in batch:
            seq += 1
            if event.seq != seq:
                raise BrokenChain(seq, "is missing")
            if event.hash != event.computed_hash():
                raise BrokenChain(seq, f"({event.verb}) was changed after it was written")
            if event.previous_hash != previous:
                raise BrokenChain(seq, f"({event.verb}) does not follow the event before it")
            previous = event.hash
            yield event
    if seq != chain.seq:
        raise BrokenChain(seq + 1, "is missing")
    if previous != chain.hash:
        raise BrokenChain(seq, "is not the event that the chain's head names")
