"""Whatever is sent, the answer is a problem document that names the cause."""

import json

import pytest
from django.test import Client

from tests.support.world import REFUND, ok


def with_args(text):
    return '{"case": "c", "tool": "t", "args": ' + text + "}"


BAD = {
    "broken": ('{"case": "c",', 400, "line 1, column 14"),
    "empty": ("", 422, "body"),
    "not an object": ("[1]", 422, "JSON object"),
    "null": ("null", 422, "JSON object"),
    "wrong type": ('{"case": 5, "tool": "t", "args": {}}', 422, "case: must be a valid string"),
    "args as a list": (with_args("[]"), 422, "args"),
    "a string for a flag": (json.dumps(REFUND | {"claim": "false"}), 422, "claim"),
    "unknown field": (json.dumps(REFUND | {"userid": "u"}), 422, "userid: is an unknown field. Did you mean user_id?"),
    "NUL": (with_args(r'{"a": ["x\u0000"]}'), 422, "args.a[0]: holds a NUL"),
    "NUL in a key": (with_args(r'{"\u0000": 1}'), 422, "NUL"),
    "raw NUL": (with_args('{"a": "\x00"}'), 400, "control character"),
    "lone surrogate": (with_args(r'{"a": "\ud800"}'), 422, "lone surrogate"),
    "NaN": (with_args('{"a": NaN}'), 400, "NaN"),
    "infinity": (with_args('{"a": 1e999}'), 422, "args.a"),
    "absurd exponent": (with_args('{"a": 1e99999999999999999999999}'), 400, "out of range"),
    "rounded": (with_args('{"a": 0.12345678901234567890}'), 422, "args.a: is a number with more digits"),
    "huge integer": (with_args('{"a": ' + "9" * 5000 + "}"), 400, "100 digits"),
    "duplicate key": (with_args('{"a": 1, "a": 2}'), 400, 'duplicate key "a"'),
    "200 deep": (with_args('{"a":' * 200 + "1" + "}" * 200), 422, "args: is nested more than 50"),
    "100,000 deep": (with_args("[" * 100_000), 422, "nested more than 50"),
    "Windows-1252": (with_args('{"a": "Zürich"}').encode("cp1252"), 400, "UTF-8"),
    "too large": (with_args('{"a": "' + "x" * 3_000_000 + '"}'), 413, "limit"),
    "blank tool": (json.dumps(REFUND | {"tool": " "}), 422, "tool"),
    "line break in a name": (json.dumps(REFUND | {"tool": "a\n## Invariants"}), 422, "control character"),
    "padded user": (json.dumps(REFUND | {"user_id": "ann "}), 422, "white space"),
    "long wait": (json.dumps(REFUND | {"wait": 56}), 422, "wait"),
    "time without an offset": (json.dumps(REFUND | {"expires_at": "2999-01-01T00:00:00"}), 422, "no UTC offset"),
    "time in the past": (json.dumps(REFUND | {"expires_at": "2001-01-01T00:00:00Z"}), 422, "in the past"),
    "time out of range": (json.dumps(REFUND | {"expires_at": "9999-12-31T23:59:59-12:00"}), 422, "expires_at"),
    "bad schema": (json.dumps(REFUND | {"schema": {"type": 5}}), 422, "schema"),
}


@pytest.mark.parametrize(("body", "status", "cause"), BAD.values(), ids=BAD)
def test_a_bad_body_is_refused_with_its_cause_and_leaves_nothing(world, body, status, cause):
    before = world.verbs()
    response = world.agent.post("/gate", body)
    assert response["Content-Type"] == "application/problem+json"
    assert cause in ok(response, status)["detail"]
    assert world.verbs() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_a_body_as_windows_saves_it_is_the_same_call(world, encoding):
    call = REFUND | {"args": {"city": "Zürich"}}
    body = json.dumps(call, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    response = world.agent.client.generic("POST", "/api/v1/gate", body, content_type="text/plain")
    assert ok(response)["proposal_id"] == world.agent.ask(**call)["proposal_id"]


def test_null_stands_for_an_optional_field_left_out(world):
    assert world.agent.ask(call_id=None, risk=None, summary=None, wait=None)["verdict"] == "wait"


def test_evidence_may_hold_numbers_that_an_argument_may_not(world):
    assert ok(world.agent.post("/gate", json.dumps(REFUND)[:-1] + ', "evidence": [0.10000000000000001, 1e300]}'))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/proposals?cas=c", 422),
        ("/proposals?case=a&case=b", 422),
        ("/proposals?case=%00", 400),
        ("/proposals?status=nope", 422),
        ("/rulings?after=99999999999999999999", 422),
        ("/rulings?wait=nan", 422),
        ("/proposals/not-an-id", 404),
        ("/nowhere", 404),
        ("/gate", 405),
    ],
)
def test_a_bad_address_is_a_problem_document(world, path, status):
    assert ok(world.agent.get(path), status)["status"] == status


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer nope", "Basic YTpi", "Bearer é"])
def test_a_request_without_a_valid_key_is_told_how_to_send_one(db, header):
    response = Client().get("/api/v1/proposals", headers={"Authorization": header})
    assert "key" in ok(response, 401)["detail"]
    assert response["WWW-Authenticate"] == "Bearer"


def test_an_agents_markup_stays_text_on_every_page_that_shows_it(world):
    markup = "<img src=x onerror=alert(1)>"
    fields = dict.fromkeys(["case", "tool", "user_id", "gate", "summary", "reason"], markup)
    asked = world.agent.ask(**fields, args={markup: [{markup: markup}]}, context=[{"role": markup, "content": markup}])
    proposal = world.rule(asked, "reject", markup, until=markup)
    pages = [
        asked["url"],
        proposal.case.get_absolute_url(),
        proposal.left_constraint.get_absolute_url(),
        "/admin/audit/event/",
    ]
    for url in pages:
        page = world.browser(world.ratifier).get(url).text
        assert "&lt;img" in page
        assert "<img src=x" not in page
