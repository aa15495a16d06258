"""Writes that skip Django's cursor, or wait for the commit, must behave as any others do."""

import threading
from contextlib import contextmanager, suppress
from unittest import mock

import psycopg
import pytest
from django.db import DatabaseError, DataError, IntegrityError, OperationalError, connection, transaction

from memory_gov.access.actors import SHELL
from memory_gov.access.models import Agent
from memory_gov.audit.chain import audited, chain_moved
from memory_gov.audit.models import Event
from memory_gov.core.backends.postgresql.pipeline import Pipeline
from memory_gov.core.prepared import insert, prepared, select, update
from memory_gov.core.statements import write
from memory_gov.core.transactions import writing
from reviews import gate
from reviews.services.voting import Ballot, cast_vote
from tests.support.world import REFUND

pytestmark = pytest.mark.django_db(transaction=True)
on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL has round trips.")

names_like = prepared(lambda name: Agent.objects.filter(name=name).values_list("name"))


@contextmanager
def under_way():
    """A transaction that the server knows of, so that PostgreSQL is sent its writes ahead."""
    with writing():
        names_like("")
        yield


any_block = pytest.mark.parametrize("block", [writing, transaction.atomic, under_way])


def rename(world, name):
    agent = world.agent.key.agent
    agent.name = name
    update(agent, "name")


def names():
    return sorted(Agent.objects.values_list("name", flat=True))


@any_block
def test_a_write_is_seen_at_once_and_kept_on_commit(world, block):
    with block():
        rename(world, "first")
        assert names() == ["first"]
        rename(world, "second")
        assert [agent.name for agent in Agent.objects.iterator()] == ["second"]
        rename(world, "last")
    connection.close()
    assert names() == ["last"]


@any_block
@pytest.mark.parametrize("is_read", [False, True])
def test_an_exception_undoes_writes_whether_or_not_they_were_sent(world, block, is_read):
    with suppress(KeyError), block():
        rename(world, "undone")
        assert not is_read or names_like("undone")
        raise KeyError
    with block():
        assert names() == ["agent"]


@any_block
def test_a_bad_write_raises_by_the_end_and_keeps_nothing(world, block):
    def clash():
        with block():
            rename(world, "undone")
            rename(world, "taken")
            rename(world, "after")

    world.agent_key("taken")
    with pytest.raises(IntegrityError):
        clash()
    assert names() == ["agent", "taken"]


@any_block
def test_writes_can_come_between_the_rows_of_an_open_cursor(world, block):
    for name in "abc":
        world.agent_key(name)
    with block():
        for agent in Agent.objects.iterator(chunk_size=1):
            agent.name = agent.name.upper()
            update(agent, "name")
    assert names() == ["A", "AGENT", "B", "C"]


@any_block
def test_any_number_of_writes_arrive_in_order(world, block):
    with block():
        for number in range(250):
            rename(world, f"name-{number}")
    assert names() == ["name-249"]


@any_block
def test_an_inner_block_undoes_only_its_own_writes(world, block):
    world.agent_key("taken")
    with block():
        rename(world, "outer")
        with suppress(KeyError), writing():
            rename(world, "inner")
            raise KeyError
        with pytest.raises(IntegrityError), writing():
            rename(world, "taken")
    assert names() == ["outer", "taken"]


@any_block
def test_a_failed_commit_keeps_nothing_runs_no_hook_and_frees_other_writers(world, block):
    hook = mock.Mock()

    def write_an_orphan():
        with block():
            rename(world, "undone")
            transaction.on_commit(hook)
            insert(Agent(project_id=world.project.pk + 1, name="orphan"))

    def write_elsewhere():
        with writing():
            Agent.objects.create(project=world.project, name="next")
        connection.close()

    with pytest.raises(IntegrityError):
        write_an_orphan()
    other = threading.Thread(target=write_elsewhere, daemon=True)
    other.start()
    other.join(20)
    assert (names(), hook.called, connection.get_autocommit()) == (["agent", "next"], False, True)


def test_a_hook_that_fails_after_the_commit_is_logged_and_not_raised(world, caplog):
    def fail(**_):
        raise KeyError

    chain_moved.connect(fail)
    try:
        assert world.agent.ask()["verdict"] == "wait"
    finally:
        chain_moved.disconnect(fail)
    assert "on_commit()" in caplog.text


def test_an_event_has_its_id_as_soon_as_it_is_asked_for(world):
    with audited(world.project, actor=SHELL) as chain:
        events = [chain.record("case.closed", world.project) for _ in range(11)]
        early = events[-1].pk
        events.append(chain.record("case.closed", world.project))
    assert early == events[-2].pk
    assert [(each.pk, each.seq) for each in events] == list(Event.objects.order_by("seq").values_list("pk", "seq"))[
        -12:
    ]


def test_an_exception_during_a_reading_leaves_the_connection_usable(world):
    reading = names_like.later("agent")
    with pytest.raises(KeyError):
        reading.during(mock.Mock(side_effect=KeyError))
    assert (reading.rows, names_like("agent")) == ([("agent",)], [("agent",)])


@on_postgresql
def test_a_pause_takes_eight_round_trips(world):
    def pause(case):
        asked = gate.Ask(**REFUND | {"case": case})
        cast_vote(gate.ask(world.project, asked, by=world.agent.actor).proposal, Ballot("approve"), by=world.reviewer)
        assert gate.ask(world.project, asked, by=world.agent.actor).verdict == "allow"

    pause("warm-up")
    with (
        mock.patch.object(Pipeline, "start", autospec=True, side_effect=Pipeline.start) as trips,
        mock.patch.object(connection, "create_cursor", side_effect=AssertionError),
    ):
        pause("counted")
    assert trips.call_count == 8


@on_postgresql
def test_a_value_that_cannot_be_sent_is_not_cut_short_and_dooms_the_transaction(world):
    with writing():
        rename(world, "a\x00b")
        with pytest.raises(DataError):
            names()
        with pytest.raises(DatabaseError):
            Agent.objects.create(project=world.project, name="after")
    assert names() == ["agent"]


@on_postgresql
def test_the_server_works_on_a_write_before_anything_waits_for_it(world):
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as other, under_way():
        other.execute("SET statement_timeout = '20s'")
        write(connection, "SELECT pg_advisory_xact_lock(7)", [])
        other.execute(
            "DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 7) "
            "LOOP PERFORM pg_sleep(0.01); END LOOP; END $$"
        )
        assert other.execute("SELECT pg_try_advisory_xact_lock(7)").fetchone() == (False,)


@on_postgresql
def test_a_query_that_cannot_be_sent_after_a_write_that_was_leaves_the_connection_usable(world):
    with under_way():
        rename(world, "undone")
        with pytest.raises(DataError):
            names_like("a\x00b")
    assert (names(), names_like("agent")) == (["agent"], [("agent",)])


@on_postgresql
def test_a_connection_lost_with_writes_on_their_way_is_an_operational_error(world):
    def lose():
        with under_way():
            write(connection, "SELECT pg_terminate_backend(pg_backend_pid())", [])
            rename(world, "undone")

    with pytest.raises(OperationalError):
        lose()
    connection.close_if_unusable_or_obsolete()
    assert names() == ["agent"]


@on_postgresql
def test_more_than_the_sockets_hold_can_travel_both_ways_at_once(world):
    text = "é" * 2_000_000
    assert connection.send([("SELECT %s", [text])] * 6) == [[(text,)]] * 6


@on_postgresql
def test_statements_after_a_failed_one_are_prepared_when_next_used(world):
    fine = ("SELECT 6 * 7", [])
    with pytest.raises(DatabaseError, match="nowhere"):
        connection.send([("SELECT 1 FROM nowhere", []), fine])
    assert connection.send([fine]) == [[(42,)]]


@on_postgresql
def test_a_lost_connection_is_an_operational_error(world):
    with pytest.raises(OperationalError):
        select("SELECT pg_terminate_backend(pg_backend_pid())", [])
    connection.close_if_unusable_or_obsolete()
    assert names_like("agent") == [("agent",)]


@on_postgresql
def test_a_connection_that_the_server_ended_between_requests_is_replaced(world):
    ((backend,),) = select("SELECT pg_backend_pid()", [])
    assert connection.is_usable()
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as other:
        other.execute("SELECT pg_terminate_backend(%s, 20000)", [backend])
    connection.close_if_unusable_or_obsolete()
    assert names_like("agent") == [("agent",)]
