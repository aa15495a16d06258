"""The default back end: each worker holds the scopes it is asked about, and catches up before every search."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.conf import settings

from lessons.recall import entries, hits
from lessons.recall.entries import Head, Home
from lessons.recall.query import Filter, Probe, Query
from lessons.recall.ranking import Candidates
from lessons.recall.shard import NEVER, Row, Shard


@dataclass
class _Copy:
    made_from: tuple[str, str]  # the index's generation, and the model
    shard: Shard = field(default_factory=Shard)
    serial: int = -1
    nbytes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Cache:
    """Copies by project and home. Past the size limit, those unused for longest go."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copies: OrderedDict[tuple[int, Home], _Copy] = OrderedDict()
        self.nbytes = 0

    def level(self, head: Head, home: Home, model: str) -> _Copy:
        key = (head.project_id, home)
        with self._lock:
            copy = self._copies.get(key)
            if copy is None or copy.made_from != (head.generation, model):
                self._drop(key)
                copy = self._copies[key] = _Copy((head.generation, model))
            self._copies.move_to_end(key)
        with copy.lock:
            if copy.serial < head.serial:
                try:
                    changed = entries.changed_at_home(head.project_id, home, model, after=copy.serial)
                    copy.shard.update(map(_with_records, changed))
                except BaseException:
                    copy.shard, copy.serial = Shard(), -1  # half an update must not be searched
                    raise
                copy.serial = head.serial
                self._account(key, copy)
        return copy

    def projects(self) -> set[int]:
        with self._lock:
            return {project_id for project_id, _ in self._copies}

    def drop_older(self, head: Head) -> None:
        with self._lock:
            for key, copy in list(self._copies.items()):
                if key[0] == head.project_id and copy.made_from[0] != head.generation:
                    self._drop(key)

    def _account(self, key: tuple[int, Home], copy: _Copy) -> None:
        with self._lock:
            if self._copies.get(key) is copy:
                self.nbytes += copy.shard.nbytes - copy.nbytes
                copy.nbytes = copy.shard.nbytes
            # One search reads up to four homes, which must not push each other out.
            while self.nbytes > settings.SEARCH_CACHE_MB * 2**20 and len(self._copies) > 4:
                self._drop(next(iter(self._copies)))

    def _drop(self, key: tuple[int, Home]) -> None:
        if copy := self._copies.pop(key, None):
            self.nbytes -= copy.nbytes


def _with_records(rows: list[Row]) -> list[Row]:
    records = hits.records([row.id for row in rows if row.superseded == NEVER])
    return [Row(*row[:-1], records.get(row.id, b"")) for row in rows]


cache = _Cache()


def forget_erased() -> None:
    """Drop copies made before an erasure, without waiting for a search to notice them."""
    for project_id in cache.projects():
        cache.drop_older(entries.read_head(project_id))


class EmbeddedView:
    def __init__(self, head: Head, homes: Sequence[Home], model: str) -> None:
        self._copies = [copy for home in homes if (copy := cache.level(head, home, model)).shard.size]

    def candidates(self, query: Query, only: Filter, count: int) -> tuple[Probe, list[Candidates]]:
        total, counts = 0, [0] * len(query.counted)
        for copy in self._copies:
            with copy.lock:
                total += copy.shard.size
                counts = [a + b for a, b in zip(counts, copy.shard.counts(query.counted), strict=True)]
        probe, found = query.weigh(total, counts), []
        for copy in self._copies:
            with copy.lock:
                found.append(copy.shard.candidates(probe, only, count))
        return probe, [part for part in found if part]

    def records(self, ids: list[int]) -> dict[int, bytes]:
        held: dict[int, bytes] = {}
        for copy in self._copies:
            with copy.lock:
                held |= copy.shard.records(ids)
        return held

    def newest(self, only: Filter, count: int) -> list[int]:
        ids = []
        for copy in self._copies:
            with copy.lock:
                ids += copy.shard.newest(only, count)
        return sorted(ids, reverse=True)[:count]
