"""The index follows the audit chain, so that no service has to remember it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from django.db import transaction

from lessons.recall import indexer
from lessons.recall.embedders.base import EmbedderUnavailable
from lessons.recall.embedders.configured import embedder
from lessons.recall.models import Entry
from memory_gov.access.models import Project
from memory_gov.audit import chain
from memory_gov.audit.models import Event

WRITES = {"memory.added", "memory.modified", "memory.removed"}
ERASURES = {"case.erased", "user.erased", "memory.erased", "notes.erased"}
LONGEST_AT_ONCE = 5_000  # characters; a writer does not wait for the vectors of anything longer

_later = ContextVar("indexing_later", default=False)


@contextmanager
def indexing_later() -> Iterator[None]:
    """For a bulk write, which indexes its versions once at the end."""
    token = _later.set(True)
    try:
        yield
    finally:
        _later.reset(token)


def follow_the_chain(instance: Event, raw: bool = False, **_: Any) -> None:
    if raw or not (instance.verb in ERASURES or (instance.verb in WRITES and not _later.get())):
        return
    project_id = Project.objects.values_list("pk", flat=True).get(chain_id=instance.chain_id)
    if instance.verb in WRITES:
        serial = indexer.index_new_versions(project_id)
        transaction.on_commit(lambda: _embed_what_was_written(project_id, serial), robust=True)
    else:
        indexer.purge_erased(project_id)
        # Again at the end, for text that the erasure blanks after it has recorded its event.
        transaction.on_commit(partial(indexer.purge_erased, project_id))


chain.follow(WRITES | ERASURES, follow_the_chain)


def _embed_what_was_written(project_id: int, serial: int) -> None:
    """The writer pays for the vector, after its lock is released, so that the next search does not."""
    with suppress(EmbedderUnavailable):
        model = embedder()
        written = indexer.texts_of(Entry.objects.filter(project_id=project_id, serial=serial, model=""), 2)
        if texts := {id_: text for id_, text in written.items() if len(text) <= LONGEST_AT_ONCE}:
            indexer.embed(project_id, texts, model)
