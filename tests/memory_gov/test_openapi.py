"""Schemathesis over both OpenAPI documents: no request gets a 500, and every answer is one that they describe.

`FUZZ_EXAMPLES=500 pytest tests/memory_gov/test_openapi.py` searches further.
"""

import os
from collections import Counter
from random import Random

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode, checks

from tests.support.world import REFUND, ok

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "10"))
# Bodies whose fields depend on each other, so that a generated one almost never gets past validation.
SOUND = {
    "POST /api/v1/proposals": {"op": "add", "scope": "project", "content": "Call first.", "reason": "It helps."},
    "POST /api/v1/proposals/{proposal_id}/votes": {"outcome": "reject", "reason": "Too much."},
    "POST /api/v1/gate": REFUND,
    "POST /v1/memories": {"input": {"string": {"content": ["Likes tea."]}}, "user_id": "ann"},
}
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def application(known):
    """The WSGI application, kept from closing the connection that holds the test's transaction.

    It comes after `known`, since Django's test client connects these signals again.
    """
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def known(world):
    """Values that name something. A random id never would, and every request would end at a 404."""
    ask, scope = world.agent.ask, {"case": "order-1", "user_id": "ann"}
    pending, approved, claimed, rejected = (ask(tool=tool, **scope) for tool in ("refund", "ship", "mail", "close"))
    world.rule(approved)
    world.rule(claimed)
    assert ask(tool="mail")["verdict"] == "allow"
    constraint = world.rule(rejected, "reject", until="A receipt is filed.").left_constraint
    lesson = world.agent.propose("Ask for the receipt.")
    proposals = [world.proposal(each).pk for each in (pending, approved, claimed, rejected, lesson)]
    memories = [ok(world.agent.post("/notes", content="Late.", **scope), 201)["id"], world.remember("Be brief.").pk]
    run = ok(world.agent.client.post("/v1/memories", SOUND["POST /v1/memories"], content_type="application/json"))
    ids = {"proposal_id": proposals, "revises": proposals, "repeats": proposals, "memory_id": memories}
    ids |= {"constraint_id": [constraint.pk], "run_id": [run["run_id"]], "case": ["order-1"], "user_id": ["ann"]}
    return {name: list(map(str, values)) for name, values in ids.items()}


def make_plausible(case, known, random):
    if (sound := SOUND.get(case.operation.label)) and random.random() < 0.7:
        case.body = sound | {name: value for name, value in case.body.items() if random.random() < 0.25}
    for part in (case.path_parameters, case.query, case.body):
        for name in sorted(known.keys() & part.keys()) if isinstance(part, dict) else ():
            if random.random() < 0.8:
                part[name] = random.choice(known[name])


def fuzz(operation, known, keys):
    """The number of answers with each status."""
    statuses, random = Counter(), Random(0)
    for mode in GenerationMode:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(case=operation.as_strategy(mode))
        def send(is_valid, case):
            if is_valid:
                make_plausible(case, known, random)
            for key in keys:
                with transaction.atomic():
                    response = case.call(headers={"Authorization": f"Bearer {key.secret}"})
                    transaction.set_rollback(True)
                case.validate_response(response, checks=CHECKS)
                statuses[response.status_code] += 1

        send(mode == GenerationMode.POSITIVE)
    return statuses


@pytest.mark.parametrize("document", ["/api/v1/openapi.json", "/v1/openapi.json"])
def test_no_generated_request_breaks_the_server_or_its_document(world, application, known, document):
    schema = schemathesis.openapi.from_wsgi(document, application)
    keys = [world.agent, world.delegate]
    answers = {each.ok().label: fuzz(each.ok(), known, keys) for each in schema.get_all_operations()}
    never_succeeded = [label for label, statuses in answers.items() if min(statuses) >= 300]
    assert len(never_succeeded) <= len(answers) / 5, "The requests are refused too early to find anything."
