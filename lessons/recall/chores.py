import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lessons.recall import upkeep
from lessons.recall.backends import embedded
from lessons.recall.embedders.base import EmbedderUnavailable
from lessons.recall.embedders.configured import embedder, fetch_default_model
from memory_gov.access.models import Project
from memory_gov.core.chores import chore, while_serving

logger = logging.getLogger(__name__)

START_WAITS_SECONDS = 15
DOWNLOAD_RETRY_SECONDS = 600


@while_serving()
@contextmanager
def downloading_the_model() -> Iterator[None]:
    """A slow or absent network delays the start only briefly. Search runs on keywords until the model arrives."""
    tried, stop = threading.Event(), threading.Event()

    def download() -> None:
        while not stop.is_set():
            try:
                fetch_default_model()
                stop.set()
            except EmbedderUnavailable as error:
                logger.warning("%s Search runs on keywords until it can be. See MEMORY_GOV_EMBEDDINGS.", error)
            tried.set()
            stop.wait(DOWNLOAD_RETRY_SECONDS)

    threading.Thread(target=download, name="download_model", daemon=True).start()
    tried.wait(START_WAITS_SECONDS)
    try:
        yield
    finally:
        stop.set()


@while_serving("worker")
@contextmanager
def loading_the_model() -> Iterator[None]:
    """So that the first search does not wait for it."""

    def load() -> None:
        with suppress(EmbedderUnavailable):
            embedder()

    threading.Thread(target=load, name="load_model").start()
    yield


@chore(every=2)
def catch_up_indexes() -> None:
    """A few seconds for each project in turn, so that one backlog holds up neither the others nor a shutdown."""
    for project_id in Project.objects.values_list("pk", flat=True):
        with suppress(EmbedderUnavailable):
            upkeep.catch_up(project_id, seconds=3)


@chore(every=5, place="worker")
def forget_erased() -> None:
    embedded.forget_erased()
