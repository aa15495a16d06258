"""Request counts, summed over the workers of one `serve`.

Each worker counts in memory and saves a small file every few seconds. prometheus_client's own multiprocess mode
writes through mmap, where a full disk ends the worker with SIGBUS.
"""

import json
import os
import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from django.conf import settings

BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
SAVE_SECONDS = 2
STALE_SECONDS = 5 * SAVE_SECONDS

Labels = tuple[str, ...]  # The method, the route and the status.
Row = list[float]  # A count for each bound and one for beyond the last, then the sum of seconds.

_lock = threading.Lock()
_saving = threading.Lock()
_rows: dict[Labels, Row] = {}
_born = time.time_ns()  # Process ids come round again, and a dead worker's counts must stay.


@dataclass
class Totals:
    rows: dict[Labels, Row] = field(default_factory=dict)
    workers: int = 0
    waiting: int = 0


class Worker:
    """What the server reports of this process."""

    waiting = 0


def count(method: str, route: str, status: int, seconds: float) -> None:
    with _lock:
        row = _rows.setdefault((method, route, str(status)), [0] * (len(BOUNDS) + 2))
        row[bisect_left(BOUNDS, seconds)] += 1
        row[-1] += seconds


def directory() -> Path:
    """One for each address, because several servers can share a data directory."""
    return settings.DATA_DIR / "metrics" / quote(urlsplit(settings.LISTEN_URL).netloc, safe="")


def save() -> None:
    path = directory() / f"{os.getpid()}-{_born}.json"
    with _saving, suppress(OSError):  # With the disk full the counts stand still until the next save that works.
        with _lock:
            text = json.dumps({"rows": list(_rows.items()), "waiting": Worker.waiting})
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(text)
        path.with_suffix(".new").replace(path)


def totals() -> Totals:
    """Read from the files alone, so that no count goes down when another worker answers the next scrape."""
    save()
    found = Totals()
    for saved, is_alive in _saved():
        for labels, row in saved["rows"]:
            before = found.rows.get(tuple(labels), [0] * len(row))
            found.rows[tuple(labels)] = [a + b for a, b in zip(before, row, strict=True)]
        if is_alive:
            found.workers += 1
            found.waiting += saved["waiting"]
    return found


def _saved() -> Iterator[tuple[dict, bool]]:
    for path in directory().glob("*.json"):
        yield json.loads(path.read_text()), time.time() - path.stat().st_mtime < STALE_SECONDS
