"""Waking without the watcher's once-a-second look at the chain, which would hide a lost announcement."""

import asyncio

import psycopg
import pytest
from django.db import connection

from memory_gov.audit.chain import HEADLINES, NOTIFY_CHANNEL, chain_moved
from memory_gov.core.parking import Parking
from memory_gov.server.watcher import Watcher
from reviews import topics
from reviews.services.cases import close_case

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def announced():
    heard = []

    def hear(headlines, **_):
        heard.append(headlines)

    chain_moved.connect(hear)
    yield heard
    chain_moved.disconnect(hear)


def effect_of(headlines, world, *awaited, since=0):
    """Which of the awaited topics are woken, and whether the chain would be read for more."""

    async def hear():
        watcher = Watcher()
        parked = [watcher.watching(Parking(str(world.project.chain_id), since, [each], 1, None)) for each in awaited]
        futures = [each.__enter__() for each in parked]
        watcher._nudge.clear()
        watcher._hear(headlines)
        await asyncio.sleep(0)
        return [each for each, woken in zip(awaited, futures, strict=True) if woken.done()], watcher._nudge.is_set()

    return asyncio.run(hear())


def test_an_approval_wakes_its_own_agent_and_the_feed_and_nobody_else(world, announced):
    own, other = (world.agent.ask(case=case)["proposal_id"] for case in ("own", "other"))
    assert effect_of(announced[-1], world, own, other) == ([], False)
    world.rule(own)
    assert effect_of(announced[-1], world, own, other, topics.RULINGS) == ([own, topics.RULINGS], False)
    assert effect_of(announced[-1], world, own, since=len(world.verbs())) == ([], False)


def test_news_that_a_headline_cannot_place_is_read_from_the_chain(world, announced):
    own = world.agent.ask()["proposal_id"]
    world.rule(own, "reject")
    assert effect_of(announced[-1], world, own) == ([own], True)
    assert effect_of("nonsense", world, own) == ([], True)


def test_rulings_that_did_not_fit_are_read_from_the_chain(world, announced):
    asked = [world.agent.ask(args={"number": number}) for number in range(HEADLINES + 2)]
    close_case(world.proposal(asked[0]).case, by=world.reviewer)
    assert len(announced[-1].splitlines()) == HEADLINES
    ruling = next(line for line in announced[-1].splitlines() if "proposal.withdrawn" in line)
    assert effect_of("\n".join([ruling] * HEADLINES), world) == ([], True)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite is polled.")
def test_other_processes_hear_what_this_one_does(world, announced):
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as listener:
        listener.execute(f"LISTEN {NOTIFY_CHANNEL}")
        world.rule(world.agent.ask())
        (notice,) = listener.notifies(timeout=20, stop_after=1)
    assert notice.payload == announced[-1]
