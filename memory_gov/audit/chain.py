"""Appending to a project's chain, in the transaction that makes the change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Protocol
from uuid import UUID

from django.db import transaction
from django.db.models import Model, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from memory_gov.audit import hashing
from memory_gov.audit.models import Chain, Event, Sealed
from memory_gov.audit.vocabulary import VERBS
from memory_gov.core.jsontext import canonical
from memory_gov.core.prepared import insert, prepared, update
from memory_gov.core.rows import build
from memory_gov.core.statements import Reading, current_database, together, write
from memory_gov.core.transactions import writing

NOTIFY_CHANNEL = "memory_gov_chain"

# Sent in the writing process once a transaction that recorded events has committed.
chain_moved = Signal()

_locked: ContextVar[tuple[Chain, ...]] = ContextVar("locked_chains", default=())


class HasChain(Protocol):
    @property
    def chain_id(self) -> UUID: ...


class Identified(Protocol):
    @property
    def ref(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def via_key_id(self) -> int | None: ...


@dataclass
class Recorder:
    head: Chain
    actor: Identified
    now: datetime

    @property
    def next_seq(self) -> int:
        return self.head.seq + 1

    def record(self, verb: str, obj: Model, /, *, case_id: int | None = None, **data: Any) -> Event:
        """Append one event. `data` is kept for ever: ids, numbers and enumerations only."""
        if verb not in VERBS:
            raise LookupError(f"The audit verb {verb!r} is not registered.")
        event = build(
            Event,
            chain_id=self.head.pk,
            seq=self.next_seq,
            at=self.now,
            verb=verb,
            actor=self.actor.ref,
            actor_name=self.actor.name,
            via_key_id=self.actor.via_key_id,
            object_type=obj._meta.label_lower,
            object_id=str(obj.pk),
            case_id=case_id or getattr(obj, "case_id", None),
            data=canonical(hashing.plain({name: value for name, value in data.items() if value is not None})),
            previous_hash=self.head.hash,
        )
        event.hash = event.computed_hash()
        insert(event)
        self.head.seq, self.head.hash = event.seq, event.hash
        return event

    def create(self, verb: str, obj: Sealed, /, **data: Any) -> Event:
        """Insert a sealed row, and record its making together with its seal."""
        insert(obj)
        return self.record(verb, obj, seal=obj.seal(), **data)


@contextmanager
def audited(project: HasChain, *, actor: Identified, along: Sequence[Reading[Any] | None] = ()) -> Iterator[Recorder]:
    """Lock the project and open a transaction. Check permission and state inside it, never before.

    Calls nest: an inner one shares the lock and rolls back on its own. Readings in `along` that have not run yet run
    once the lock is held, in the round trip that takes it.
    """
    head = next((chain for chain in _locked.get() if chain.pk == project.chain_id), None)
    with _within(head) if head else _lock(project.chain_id, along) as head:
        yield Recorder(head, actor, timezone.now())


@contextmanager
def _lock(chain_id: UUID, along: Sequence[Reading[Any] | None]) -> Iterator[Chain]:
    with writing():
        locking = _head_for_update.later(chain_id)
        together(locking, *along)
        (head,) = locking.rows
        start = head.seq
        token = _locked.set((*_locked.get(), head))
        try:
            yield head
        finally:
            _locked.reset(token)
        if head.seq != start:
            update(head, "seq", "hash")
            _announce(head)


@prepared
def _head_for_update(chain_id: UUID) -> QuerySet[Chain]:
    return Chain.objects.select_for_update(no_key=True).filter(pk=chain_id)


@contextmanager
def _within(head: Chain) -> Iterator[Chain]:
    before = head.seq, head.hash
    try:
        with transaction.atomic():
            yield head
    except BaseException:
        head.seq, head.hash = before
        raise


def _announce(head: Chain) -> None:
    database = current_database()
    if database.vendor == "postgresql":
        write(database, f"NOTIFY {NOTIFY_CHANNEL}", [])
    database.on_commit(partial(chain_moved.send, sender=Chain, chain_id=head.pk), robust=True)
