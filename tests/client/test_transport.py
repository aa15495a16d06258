import asyncio
import math
import subprocess
import sys
import time

import pytest
from memory_gov_client import APIError, Client, ConfigurationError, Unavailable

from tests.client.support import ROOT

ALLOW = {"verdict": "allow", "message": "Go.", "proposal_id": "p", "args": {"amount": 80}}


def guarded_refund(url, paid, *, as_async=False, **options):
    gov = Client(url, "key", case="c", **{"retries": 0, **options})

    @gov.guard
    def refund(amount):
        paid.append(amount)

    @gov.guard
    async def async_refund(amount):
        paid.append(amount)

    return (lambda amount: asyncio.run(async_refund(amount))) if as_async else refund


@pytest.mark.parametrize("as_async", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        None,
        (200, b"<html>Sign in to the wifi</html>"),
        (200, b""),
        (200, ["allow"]),
        (200, {}),
        (200, ALLOW | {"verdict": "ALLOW"}),
        (200, ALLOW | {"verdict": True}),
        (200, ALLOW | {"args": None}),
        (200, ALLOW | {"proposal_id": None}),
        (200, ALLOW | {"ruling": "yes"}),
        (302, ALLOW, {"Location": "/elsewhere"}),
        (500, ALLOW),
    ],
)
def test_the_tool_does_not_run_when_the_server_answers_nonsense(stand_in, reply, as_async):
    paid = []
    with pytest.raises(Unavailable):
        guarded_refund(stand_in(lambda _: reply).url, paid, as_async=as_async)(80)
    assert paid == []


def test_the_tool_does_not_run_when_the_server_is_down(dead_url):
    paid = []
    with pytest.raises(Unavailable, match="did not answer"):
        guarded_refund(dead_url, paid)(80)
    assert paid == []


def test_the_tool_does_not_run_when_the_server_is_slow(stand_in):
    paid = []
    with pytest.raises(Unavailable, match="Timeout"):
        guarded_refund(stand_in(lambda _: time.sleep(1) or (200, ALLOW)).url, paid, timeout=0.05)(80)
    assert paid == []


def test_a_result_that_cannot_be_reported_is_logged_and_not_raised(stand_in, caplog):
    paid = []
    guarded_refund(stand_in(lambda r: (200, ALLOW) if r.path.endswith("gate") else (500, {})).url, paid)(80)
    assert paid == [80]
    assert "outcome as unknown" in caplog.text


def test_a_retry_keeps_its_key_and_the_next_request_has_another(stand_in):
    replies = iter([None, (503, {}, {"Retry-After": "0"}), (200, ALLOW), (200, ALLOW)])
    server = stand_in(lambda _: next(replies))
    gov = Client(server.url, "key", case="c")
    gov.gate("refund", {})
    gov.gate("refund", {})
    first, second, third, fourth = (request.headers["Idempotency-Key"] for request in server.requests)
    assert first == second == third != fourth


def test_a_long_retry_after_is_raised_and_not_slept_through(stand_in):
    server = stand_in(lambda _: (429, {"detail": "Too many."}, {"Retry-After": "600"}))
    with pytest.raises(APIError, match="Too many") as refusal:
        Client(server.url, "key").brief()
    assert (refusal.value.status, len(server.requests)) == (429, 1)


def test_fields_that_a_newer_server_adds_are_kept(stand_in):
    decision = Client(stand_in(lambda _: (200, ALLOW | {"colour": "green"})).url, "key", case="c").gate("refund", {})
    assert decision.raw["colour"] == "green"


def test_settings_are_read_as_people_paste_them(stand_in, monkeypatch):
    server = stand_in(lambda _: (200, {"text": ""}))
    monkeypatch.setenv("MEMORY_GOV_URL", f"{server.url}/api/v1/\r")
    monkeypatch.setenv("MEMORY_GOV_KEY", " abc\r\n")
    Client().brief()
    assert (server.requests[0].path, server.requests[0].headers["Authorization"]) == ("/api/v1/brief", "Bearer abc")


def test_missing_settings_are_named(dead_url):
    with pytest.raises(ConfigurationError, match="MEMORY_GOV_KEY"):
        Client(dead_url)
    with pytest.raises(ConfigurationError, match="http://"):
        Client(dead_url.removeprefix("http://"), "key")
    with pytest.raises(ConfigurationError, match="timeout"):
        Client(dead_url, "key", timeout=None)
    with pytest.raises(ConfigurationError, match="No case"):
        Client(dead_url, "key").gate("refund", {})


def test_importing_the_client_loads_no_framework():
    code = "import sys, httpx; before = set(sys.modules); import memory_gov_client; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "client/src", text=True).split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"memory_gov_client"}
    assert "asyncio" not in loaded


def test_a_waiting_call_outlasts_a_restart_of_the_server(stand_in):
    replies = iter([(200, {"verdict": "wait", "message": "Waiting."}), None, (200, ALLOW)])
    gov = Client(stand_in(lambda _: next(replies)).url, "key", case="c", retries=0)
    assert gov.gate("refund", {}, wait=60).verdict == "allow"


def test_a_blocking_call_does_not_wait_for_a_server_that_was_never_there(dead_url):
    with pytest.raises(Unavailable):
        Client(dead_url, "key", case="c", retries=0).gate("refund", {}, wait=math.inf)


def test_a_waiting_call_outlasts_a_rate_limit(stand_in):
    limited = (429, {"detail": "Slow down."}, {"Retry-After": "1"})
    replies = iter([(200, {"verdict": "wait", "message": "Waiting."}), limited, (200, ALLOW)])
    gov = Client(stand_in(lambda _: next(replies)).url, "key", case="c", retries=0)
    assert gov.gate("refund", {}, wait=60).verdict == "allow"


def test_the_address_of_a_page_is_not_taken_for_the_servers(connect, shared_server):
    with pytest.raises(APIError, match="/p/default/api/v1/brief"):
        connect(f"{shared_server.url}/p/default/").brief()
