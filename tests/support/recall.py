"""The real embedding model, and both search back ends."""

from functools import cache

import pytest
from django.db import connection

from lessons.recall.embedders import download
from tests.support.browser import missing
from tests.support.world import ok


@cache
def _download_error():
    try:
        download.downloaded() or download.download()
    except Exception as error:
        return error


@pytest.fixture
def model(settings):
    if error := _download_error():
        missing(f"The embedding model could not be downloaded: {error}")
    settings.EMBEDDINGS = ""


@pytest.fixture(params=["embedded", "pgvector"])
def backend(request, settings, db):
    if request.param == "pgvector":
        if connection.vendor != "postgresql":
            pytest.skip("pgvector is tested in the run on PostgreSQL.")
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")
            if not cursor.fetchone():
                missing("This PostgreSQL has no pgvector.")
    settings.SEARCH_BACKEND = request.param
    return request.param


def note(world, content, **fields):
    return ok(world.agent.post("/notes", {"content": content, "user_id": "lee"} | fields), 201)


def found(world, query, **fields):
    """The texts that a search returns, best first."""
    return [hit["content"] for hit in ok(world.agent.post("/search", query=query, **fields))["items"]]
