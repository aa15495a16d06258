"""Counters that a hot path bumps. A serving worker batches them; anywhere else they are written at once."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import F, Model

from memory_gov.core.chores import repeating
from memory_gov.core.transactions import writing

_lock = threading.Lock()
_unwritten: Counter[tuple[type[Model], Any, str]] = Counter()
_batching = threading.Event()


def bump(model: type[Model], pk: Any, field: str) -> None:
    with _lock:
        _unwritten[model, pk, field] += 1
    if not _batching.is_set():
        flush()


def flush() -> None:
    with _lock:
        batch = _unwritten.copy()
        _unwritten.clear()
    # One transaction each, so that this never holds one row while it waits for another.
    for (model, pk, field), count in batch.items():
        with writing():
            model._default_manager.filter(pk=pk).update(**{field: F(field) + count})


@contextmanager
def batched() -> Iterator[None]:
    _batching.set()
    try:
        with repeating(flush, every=1):
            yield
    finally:
        _batching.clear()
        flush()
