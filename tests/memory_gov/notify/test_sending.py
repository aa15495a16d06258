import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from memory_gov.audit.chain import audited
from memory_gov.notify import outbox, sending, services, webhooks
from memory_gov.notify.models import Attempt, Channel, Delivery
from tests.support.server import Server, environment_for_test_database


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


def test_only_this_projects_events_since_the_channel_was_added_are_sent(
    world, other_world, add_hook, receiver, deliver, monkeypatch
):
    monkeypatch.setattr(outbox, "EVENTS_AT_ONCE", 1)
    world.agent.ask(case="before")
    add_hook()
    other_world.agent.ask()
    wanted = world.agent.ask()["proposal_id"]
    deliver()
    deliver()
    assert [wanted.encode() in each.body for each in receiver.got] == [True]


def test_what_was_rolled_back_is_never_sent(world, add_hook, receiver, deliver):
    def ask_and_fail():
        with audited(world.project, actor=world.admin):
            world.agent.ask()
            raise RuntimeError

    add_hook()
    with pytest.raises(RuntimeError):
        ask_and_fail()
    deliver()
    assert not receiver.got


def test_a_failure_is_retried_with_the_same_id_and_body(world, add_hook, receiver, deliver, clock):
    add_hook()
    world.agent.ask()
    receiver.answer = 500, {}
    deliver()
    deliver()
    receiver.answer = 200, {}
    clock.shift(6)
    deliver()
    first, second = receiver.got
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert [each.outcome for each in Attempt.objects.all()] == ["HTTP 500 Internal Server Error", "HTTP 200 OK"]


def test_after_ten_attempts_it_is_given_up_until_an_admin_asks_again(world, add_hook, receiver, deliver, clock):
    channel = add_hook()
    world.agent.ask()
    receiver.answer = 500, {}
    for wait in (*sending.RETRY_SECONDS, 100_000, 0):
        deliver()
        clock.shift(wait * 1.11)
    assert (len(receiver.got), Delivery.objects.get().state) == (10, "failed")
    receiver.answer = 200, {}
    assert services.retry(channel, by=world.admin) == 1
    deliver()
    assert Delivery.objects.get().state == "delivered"


def test_a_receiver_that_asks_for_a_rest_gets_it_for_every_message(world, add_hook, receiver, deliver, clock):
    add_hook()
    for case in "abc":
        world.agent.ask(case=case)
    receiver.answer = 429, {"Retry-After": "120"}
    deliver()
    receiver.answer = 200, {}
    clock.shift(100)
    deliver()
    assert len(receiver.got) == 1
    clock.shift(21)
    deliver()
    assert len(receiver.got) == 4


def test_gone_pauses_the_webhook_and_a_pause_sends_nothing(world, add_hook, receiver, deliver, clock):
    channel = add_hook()
    world.agent.ask(case="before")
    receiver.answer = 410, {}
    deliver()
    assert world.verbs()[-1] == "channel.paused"
    receiver.answer = 200, {}
    world.agent.ask(case="during")
    clock.shift(60)
    deliver()
    assert len(receiver.got) == 1
    services.set_paused(channel, paused=False, by=world.admin)
    deliver()
    assert [each.state for each in Delivery.objects.all()] == ["delivered"]


def test_a_name_that_turns_private_later_is_refused_when_sending(world, add_hook, receiver, deliver, dns):
    add_hook()
    dns["receiver.test"] = ["10.0.0.5"]
    world.agent.ask()
    deliver()
    assert "private or reserved" in Attempt.objects.get().outcome


def test_a_dead_senders_channel_is_taken_over_when_its_lease_ends(world, add_hook, receiver, deliver, clock):
    add_hook()
    world.agent.ask()
    Channel.objects.update(leased_until=timezone.now() + sending.LEASE)
    deliver()
    assert not receiver.got
    clock.shift(sending.LEASE)
    deliver()
    assert len(receiver.got) == 1


def test_a_fault_in_sending_is_logged_as_an_attempt(world, add_hook, deliver, monkeypatch):
    add_hook()
    world.agent.ask()
    monkeypatch.setattr(webhooks, "post", lambda *arguments: 1 / 0)
    deliver()
    assert "error in this server" in Attempt.objects.get().outcome


def test_the_log_is_kept_for_thirty_days(world, add_hook, deliver, clock):
    add_hook()
    world.agent.ask()
    deliver()
    for days, left in ((29, 1), (2, 0)):
        clock.shift(timedelta(days=days))
        outbox.prune()
        assert (Delivery.objects.count(), Attempt.objects.count()) == (left, left)


def test_several_senders_at_once_send_each_event_once(transactional_db, world, add_hook, receiver, deliver):
    add_hook()
    add_hook()
    for number in range(8):
        world.agent.ask(case=f"case-{number}")
    start = threading.Barrier(4)

    def machine(_):
        start.wait()
        try:
            deliver()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(machine, range(4)))
    deliver()
    ids = [each.headers["webhook-id"] for each in receiver.got]
    assert len(ids) == len(set(ids)) == 16


@pytest.mark.server
def test_a_server_sends_what_happened_while_it_was_down(transactional_db, world, add_hook, receiver):
    add_hook(target=f"http://127.0.0.1:{receiver.server_port}/")
    wanted = world.agent.ask()["proposal_id"]
    with Server(env=environment_for_test_database() | {"MEMORY_GOV_WEBHOOK_NETWORKS": "127.0.0.1"}):
        deadline = time.monotonic() + 60
        while not receiver.got and time.monotonic() < deadline:
            time.sleep(0.1)
    assert [wanted.encode() in each.body for each in receiver.got] == [True]
