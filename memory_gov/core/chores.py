"""Work that `serve` does besides answering requests. Apps declare it in a `chores` module."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Literal

from django.db import close_old_connections, connection
from django.utils.module_loading import autodiscover_modules

logger = logging.getLogger(__name__)

# "server" is once for each `serve`; "worker" is once in each process that answers requests.
Place = Literal["server", "worker"]
Companion = Callable[[], AbstractContextManager[object]]
Job = Callable[[], object]

_companions: dict[Place, list[Companion]] = {"server": [], "worker": []}


def while_serving(place: Place = "server") -> Callable[[Companion], Companion]:
    """Register a context manager that is entered before the first request and left after the last."""

    def register(companion: Companion) -> Companion:
        _companions[place].append(companion)
        return companion

    return register


def chore(*, every: float, place: Place = "server") -> Callable[[Job], Job]:
    """Register a job to repeat every so many seconds. Several machines may run it at the same time."""

    def register(job: Job) -> Job:
        _companions[place].append(lambda: repeating(job, every=every))
        return job

    return register


@contextmanager
def running(place: Place) -> Iterator[None]:
    autodiscover_modules("chores")
    with ExitStack() as stack:
        for companion in _companions[place]:
            stack.enter_context(companion())
        yield


@contextmanager
def repeating(job: Job, *, every: float) -> Iterator[None]:
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(every):
            try:
                close_old_connections()
                job()
            except Exception:
                logger.exception("The chore %s failed and will be tried again.", job.__name__)
        connection.close()

    thread = threading.Thread(target=loop, name=job.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=5)
