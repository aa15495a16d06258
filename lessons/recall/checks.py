from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connection


@checks.register()
def search_settings(**_: Any) -> list[checks.Error]:
    problems = []
    if settings.SEARCH_BACKEND not in ("embedded", "pgvector"):
        problems.append(f"MEMORY_GOV_SEARCH_BACKEND must be embedded or pgvector, not {settings.SEARCH_BACKEND!r}.")
    if settings.SEARCH_BACKEND == "pgvector" and connection.vendor != "postgresql":
        problems.append("MEMORY_GOV_SEARCH_BACKEND=pgvector needs a PostgreSQL DATABASE_URL.")
    if settings.EMBEDDINGS.lower().startswith(("http://", "https://")) and not settings.EMBEDDINGS_MODEL:
        problems.append("MEMORY_GOV_EMBEDDINGS names a service, so MEMORY_GOV_EMBEDDINGS_MODEL must name its model.")
    return [checks.Error(problem, id="recall.E001") for problem in problems]
