"""Times the pages at 1,000 proposals and at 100,000, with ten audit events to a proposal.

    python benchmarks/pages/run.py FOLDER [--postgres SMALL_URL LARGE_URL] [--fill-only]

The databases are filled on the first run and kept in FOLDER. Each size has a process of its own, and the two take
turns request by request, so that whatever else the machine is doing weighs on both. It exits with 1 if a page takes
more queries, or more than twice the time, at the larger size.
"""

import argparse
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SIZES = (1_000, 100_000)
WARM_UP, TIMED, MOST_SLOWDOWN = 3, 31, 2


def start_django(folder: Path, database_url: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        DJANGO_SETTINGS_MODULE="memory_gov.settings",
        MEMORY_GOV_DATA=str(folder),
        MEMORY_GOV_EMBEDDINGS="off",
        DATABASE_URL=database_url,
    )
    sys.path.insert(0, str(ROOT))
    import django

    django.setup()


def prepare(size: int) -> dict[str, str]:
    """Fill the database if it is empty, and name the pages to time."""
    from django.core.management import call_command
    from filling import SLUG, History

    from memory_gov.access.models import Project

    call_command("migrate", verbosity=0)
    if not Project.objects.exists():
        History(size).write()
    project = Project.objects.get(slug=SLUG)
    if project.proposals.count() != size:
        raise SystemExit(f"The database for {size:,} proposals holds another number. Empty it and run this again.")
    middle = project.proposals.pending().order_by("seq")[size // 20]
    queue, audit = project.get_absolute_url(), f"/admin/audit/event/?project={SLUG}"
    return {
        "queue": queue,
        "queue, settled": f"{queue}?status=rejected",
        "news for an open queue": f"{queue}changes/?pane={middle.pk}",
        "proposal": middle.get_absolute_url(),
        "case": middle.case.get_absolute_url(),
        "list of cases": f"/p/{SLUG}/cases/",
        "audit browser": audit,
        "audit browser, one verb": f"{audit}&verb=vote.cast",
        "audit browser, one case": f"{audit}&case={middle.case.key}",
    }


@cache
def browser() -> Any:
    from django.test import Client
    from filling import READER

    from memory_gov.access.models import User

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(username=READER), backend="django.contrib.auth.backends.ModelBackend")
    return client


def load(url: str) -> tuple[float, int]:
    """The milliseconds and the queries that one request takes, from the first middleware to the finished HTML."""
    from django.db import connection

    client, queries = browser(), []

    def counted(execute: Any, sql: str, *arguments: Any) -> Any:
        queries.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(counted):
        start = time.perf_counter()
        response = client.get(url)
        elapsed = time.perf_counter() - start
    if response.status_code != 200:
        raise SystemExit(f"{url} answered {response.status_code}.")
    return elapsed * 1000, len(queries)


def compare(workers: list[ProcessPoolExecutor], pages: list[dict[str, str]]) -> bool:
    print("| Page | Queries at 1,000 | at 100,000 | Median ms at 1,000 | at 100,000 | Ratio |\n" + "|---" * 6 + "|")
    passed = True
    for name in pages[0]:
        rounds = [
            [worker.submit(load, urls[name]).result() for worker, urls in zip(workers, pages, strict=True)]
            for _ in range(WARM_UP + TIMED)
        ][WARM_UP:]
        small, large = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        few, many = (queries for _, queries in rounds[-1])
        print(f"| {name} | {few} | {many} | {small:.1f} | {large:.1f} | {large / small:.2f} |", flush=True)
        passed &= many <= few and large <= MOST_SLOWDOWN * small
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--postgres", nargs=2, metavar="URL", default=["", ""], help="two empty databases")
    parser.add_argument("--fill-only", action="store_true")
    options = parser.parse_args()
    workers = [
        ProcessPoolExecutor(1, get_context("spawn"), start_django, (options.folder.resolve() / str(size), url))
        for size, url in zip(SIZES, options.postgres, strict=True)
    ]
    with workers[0], workers[1]:
        pages = [worker.submit(prepare, size).result() for worker, size in zip(workers, SIZES, strict=True)]
        return 0 if options.fill_only or compare(workers, pages) else 1


if __name__ == "__main__":
    sys.exit(main())
