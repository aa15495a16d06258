"""Long polling, against a real server."""

import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import psutil
import pytest
from django.utils import timezone

from reviews.services.policy import set_stop
from tests.support.server import Server
from tests.support.world import REFUND


@contextmanager
def parked(server, key, **fields):
    """A gate request that the server is holding. `.result()` is its answer."""
    with ThreadPoolExecutor() as pool, server.api(key) as api:
        api.post("/gate", json=REFUND | fields).raise_for_status()
        waiting = pool.submit(lambda: api.post("/gate", json=REFUND | {"wait": 55} | fields).json())
        with pytest.raises(TimeoutError):
            waiting.result(timeout=0.3)
        yield waiting


def outcome(waiting):
    answer = waiting.result(40)
    return answer["verdict"], answer["cause"]


def send_and_hold(server, key, body):
    data = json.dumps(body).encode()
    head = f"POST /api/v1/gate HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key.secret}\r\n"
    head += f"Content-Length: {len(data)}\r\n\r\n"
    held = socket.create_connection(("127.0.0.1", server.port), timeout=50)
    held.sendall(head.encode() + data)
    return held


def test_a_waiting_request_is_answered_by_whatever_changes_its_verdict(world, server):
    with parked(server, world.agent, case="ruled") as waiting:
        world.rule(world.agent.ask(case="ruled"))
        assert waiting.result(40)["verdict"] == "allow"
    with parked(server, world.agent, case="blocked", user_id="ann") as waiting:
        world.rule(world.agent.ask(case="elsewhere", user_id="ann"), "reject", reach="user")
        assert outcome(waiting) == ("deny", "constraint")
    with parked(
        server, world.agent, case="expiring", expires_at=(timezone.now() + timedelta(seconds=4)).isoformat()
    ) as waiting:
        assert outcome(waiting) == ("deny", "expired")
    with parked(server, world.agent, case="stopped") as waiting:
        set_stop(world.project, stopped=True, by=world.admin)
        assert outcome(waiting) == ("deny", "stopped")


def test_the_proposal_and_the_feed_can_be_waited_on_and_time_runs_out_plainly(world, server):
    asked = world.agent.ask()
    with ThreadPoolExecutor() as pool, server.api(world.agent) as api:
        timed_out = api.post("/gate", json=REFUND | {"wait": 0.2})
        assert (timed_out.json()["verdict"], "x-park" in timed_out.headers) == ("wait", False)
        polls = [
            pool.submit(api.get, path, params={"wait": 55})
            for path in (f"/proposals/{asked['proposal_id']}", "/rulings")
        ]
        time.sleep(0.3)
        world.rule(asked)
        proposal, feed = (poll.result(40).json() for poll in polls)
    assert proposal["status"] == feed["items"][0]["outcome"] == "approved"


def test_waiters_hold_no_thread_and_only_one_of_them_claims(world, server):
    asked = world.agent.ask()
    with ExitStack() as stack, server.api(world.agent) as api:
        waiters = [stack.enter_context(send_and_hold(server, world.agent, REFUND | {"wait": 55})) for _ in range(100)]
        assert api.post("/gate", json=REFUND).json()["verdict"] == "wait"  # The pool has 12 threads.
        assert psutil.Process(server.process.pid).num_threads() < 40
        world.rule(asked)
        answers = [read_until(waiter, b'"message"') for waiter in waiters]
    assert sum(b'"allow"' in answer for answer in answers) == 1
    assert sum(b'"spent"' in answer for answer in answers) == 99


def read_until(held, marker):
    data = b""
    while marker not in data and (more := held.recv(65536)):
        data += more
    return data


def test_an_agent_that_hung_up_does_not_spend_its_approval(world, server):
    asked = world.agent.ask()
    with server.api(world.agent) as api:
        with send_and_hold(server, world.agent, REFUND | {"wait": 55}):
            api.post("/gate", json=REFUND)
            time.sleep(1)
        api.post("/gate", json=REFUND)
        world.rule(asked)
        time.sleep(0.5)
        assert api.post("/gate", json=REFUND).json()["verdict"] == "allow"


def test_a_50_mb_body_is_refused_whether_announced_or_streamed(world, server):
    with server.api(world.agent) as api:
        for content in (b"x" * 50_000_000, (b"x" * 1_000_000 for _ in range(50))):
            refused = api.post("/gate", content=content)
            assert (refused.status_code, refused.headers["content-type"]) == (413, "application/problem+json")
        assert api.post("/gate", content=iter([json.dumps(REFUND).encode()])).json()["verdict"] == "wait"


@pytest.mark.server
def test_shutting_down_answers_the_waiters_of_every_worker(transactional_db, world):
    with Server("--workers", "2") as server:
        with parked(server, world.agent, case="ruled") as waiting:
            world.rule(world.agent.ask(case="ruled"))
            assert waiting.result(40)["verdict"] == "allow"
        with parked(server, world.agent) as waiting:
            server.process.send_signal(signal.SIGTERM)
            assert waiting.result(15)["verdict"] == "wait"
        server.process.wait(30)
        assert "Traceback" not in server.output
