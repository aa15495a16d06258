"""Keeping django-q2 running as a child of `serve`."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django_q.models import OrmQ, Schedule

from memory_gov.core.chores import repeating

# The child imports from exactly where this process does, whatever its working directory holds.
START = "import sys; sys.path[:0] = sys.argv[1:]; sys.argv[1:] = ['run_tasks']; from memory_gov.cli import main; main()"


@contextmanager
def task_queue() -> Iterator[None]:
    """Start the queue with its first task, so that a server that has none does not pay for its six processes."""
    child: subprocess.Popen[bytes] | None = None

    def keep_task_queue_running() -> None:
        nonlocal child
        if child and child.poll() is None:
            return
        if OrmQ.objects.exists() or Schedule.objects.exists():
            # The child leaves when this pipe closes, which even SIGKILL does.
            child = subprocess.Popen([sys.executable, "-P", "-c", START, *sys.path], stdin=subprocess.PIPE)

    try:
        with repeating(keep_task_queue_running, every=1):
            yield
    finally:
        if child:
            with suppress(subprocess.TimeoutExpired):
                child.communicate(timeout=5)
