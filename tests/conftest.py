import pytest
from django.db import connection
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect

from memory_gov.audit import triggers
from tests.support.browser import chromium, signed_in_page
from tests.support.server import Server
from tests.support.world import World

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
expect.set_options(timeout=20_000)


def pytest_collection_modifyitems(items):
    for item in items:
        for fixture, marker in (("server", "server"), ("visit", "browser")):
            if fixture in item.fixturenames:
                item.add_marker(marker)


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    """Django empties the tables after a test that commits, which the product's triggers would refuse."""
    operations = type(connection.ops)
    flush = operations.execute_sql_flush

    def flush_unguarded(self, statements):
        with triggers.suspended():
            flush(self, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operations, "execute_sql_flush", flush_unguarded)
        yield


@pytest.fixture
def world(db):
    return World()


@pytest.fixture
def other_world(db):
    """Another project, whose objects must stay out of sight."""
    return World("rival")


@pytest.fixture
def server(transactional_db):
    """A real server on this test's database, so it sees whatever `world` does."""
    with Server() as running:
        yield running


@pytest.fixture
def visit(server):
    """`visit(world.reviewer)` is a Chromium page signed in as that member. A script error fails the test."""
    errors = []
    with chromium() as browser:

        def open_page(actor=None, **options):
            page = signed_in_page(browser, server, actor, **options)
            page.on("pageerror", errors.append)
            return page

        yield open_page
        connection.close()  # Under Playwright's event loop, this is a connection of its own.
    assert not errors
