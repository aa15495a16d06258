import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from memory_gov.core.chores import chore, while_serving
from memory_gov.monitoring import tally


@while_serving()
@contextmanager
def counting_from_zero() -> Iterator[None]:
    shutil.rmtree(tally.directory(), ignore_errors=True)
    yield
    shutil.rmtree(tally.directory(), ignore_errors=True)


@chore(every=tally.SAVE_SECONDS, place="worker")
def save_counts() -> None:
    if settings.METRICS_TOKEN:
        from memory_gov.server.asgi import application  # Only a worker has it.

        tally.Worker.waiting = application.watcher.parked
        tally.save()
