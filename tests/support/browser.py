"""Chromium, for the tests marked `browser`."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import Error, sync_playwright

from memory_gov.access.services.links import sign_in_path

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def missing(what):
    """Skip on a developer's machine, and fail in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@contextmanager
def chromium():
    path = os.environ.get("TEST_BROWSER") or next(filter(None, map(shutil.which, NAMES)), None)
    # Playwright's synchronous API runs an event loop in this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        try:
            browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        except Error as error:
            missing(f"No browser: install Chromium or Chrome, or set TEST_BROWSER. {error.message.splitlines()[0]}")
        yield browser
        browser.close()


def signed_in_page(browser, server, actor, **options):
    context = browser.new_context(base_url=server.url, **{"viewport": {"width": 1440, "height": 900}, **options})
    page = context.new_page()
    if actor:
        actor.member.refresh_from_db()
        page.goto(sign_in_path(actor.member))
    return page
