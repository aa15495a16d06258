"""The connection that a thread remembers must always be the one that the ORM would use."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from django.db import connections

from memory_gov.core import statements
from memory_gov.core.statements import current_database

pytestmark = pytest.mark.django_db(transaction=True)


def in_a_new_thread(work):
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(work).result()
        finally:
            thread.submit(connections.close_all).result()


def connected():
    database = current_database()
    database.ensure_connection()
    return database


def test_a_threads_only_connection_is_not_looked_up_again():
    def work():
        first = connected()
        with mock.patch.object(statements, "connections", {}):
            assert current_database() is first

    in_a_new_thread(work)


def test_a_connection_put_in_the_place_of_another_is_followed_there_and_back():
    def work():
        first = connected()
        connections["default"] = second = first.copy()
        assert connected() is second
        connections["default"] = first
        assert current_database() is first
        second.close()

    in_a_new_thread(work)


@pytest.mark.parametrize("loop_is_first", [False, True])
def test_an_event_loop_and_its_thread_each_use_their_own(monkeypatch, loop_is_first):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    opened = []

    def check():
        opened.append(connected())
        assert opened[-1] is connections["default"]

    async def task():
        check()

    def work():
        steps = [check, lambda: asyncio.run(task())]
        for step in reversed(steps) if loop_is_first else steps:
            step()
        for each in opened:
            each.close()

    in_a_new_thread(work)
