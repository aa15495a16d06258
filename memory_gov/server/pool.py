"""A thread pool that prefers the thread that worked last.

Each thread has its own database connection. Taking turns, as the standard pool does, keeps every one of them cold.
"""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any

Job = tuple[Future[Any], Callable[[], Any]]


class WarmestFirst(Executor):
    """Jobs that have to wait start in the order in which they came. The threads last as long as the process."""

    def __init__(self, most_threads: int) -> None:
        self._lock = threading.Lock()
        self._unstarted = most_threads
        self._idle: list[SimpleQueue[Job]] = []
        self._waiting: deque[Job] = deque()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        job: Job = Future(), partial(fn, *args, **kwargs)
        with self._lock:
            if self._idle:
                self._idle.pop().put(job)
            elif self._unstarted:
                inbox: SimpleQueue[Job] = SimpleQueue()
                threading.Thread(target=self._work, args=[inbox], name="request", daemon=True).start()
                self._unstarted -= 1
                inbox.put(job)
            else:
                self._waiting.append(job)
        return job[0]

    def _work(self, inbox: SimpleQueue[Job]) -> None:
        while True:
            _run(*inbox.get())
            with self._lock:
                if self._waiting:
                    inbox.put(self._waiting.popleft())
                else:
                    self._idle.append(inbox)


def _run(future: Future[Any], work: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
