"""Story 1: a rejection outlives the agent."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from memory_gov.access import permissions
from memory_gov.access.services.roles import create_role
from tests.support.world import ok

CUT = {
    "case": "tree-case-4417",
    "user_id": "inspector-lee",
    "gate": "arborist",
    "tool": "issue_cut_order",
    "args": {"address": "18 Cedar Lane", "species": "heritage oak"},
}
REWORDED = CUT | {"call_id": "second-try", "args": {"address": "18 Cedar Ln", "species": "oak", "urgent": True}}
REASON = "No removal until a cable brace assessment is filed."


@pytest.fixture
def arborist(world):
    create_role(world.project, name="arborist", grants=[permissions.RULE], by=world.admin)
    world.policy({"tool": "issue_cut_order", "role": "arborist"})
    return world.member("tree-reviewer", "arborist")


def test_a_rejection_binds_until_a_reviewer_confirms_its_condition(world, arborist):
    agent = world.agent
    asked = agent.ask(**CUT)
    assert asked["verdict"] == "wait"
    rejected = world.rule(asked, "reject", REASON, by=arborist, until="a cable brace assessment is filed")

    brief = agent.brief(case="tree-case-4417", user_id="inspector-lee")
    opening = "\n".join(brief["text"].splitlines()[:4])
    assert REASON in opening
    assert "arborist" in opening
    assert f"{rejected.settled_at:%Y-%m-%d %H:%M}" in opening

    denied = agent.ask(**REWORDED)
    assert (denied["verdict"], denied["cause"], denied["ruling"]["role"]) == ("deny", "constraint", "arborist")
    assert not world.project.proposals.pending().exists()
    assert agent.ask(**CUT | {"case": "tree-case-5000"})["verdict"] == "wait"

    [constraint] = denied["constraints"]
    lift = ok(
        agent.post(f"/constraints/{constraint['id']}/evidence", content="Assessment: a brace will not hold."), 201
    )
    assert agent.ask(**CUT)["verdict"] == "deny"
    world.rule(lift, by=arborist)

    afresh = agent.ask(**CUT)
    assert afresh["verdict"] == "wait"
    assert afresh["proposal_id"] != asked["proposal_id"]
    world.rule(afresh, by=arborist)
    assert [agent.ask(**CUT)["verdict"] for _ in range(2)] == ["allow", "spent"]


def test_the_ruling_made_in_a_browser_binds_across_a_killed_server(world, arborist, server, visit):
    with ThreadPoolExecutor() as pool, server.api(world.agent) as api:
        asked = api.post("/gate", json=CUT).json()
        waiting = pool.submit(api.post, "/gate", json=CUT | {"wait": 55})
        with pytest.raises(TimeoutError):
            waiting.result(timeout=0.5)
        server.kill()
        with pytest.raises(httpx.TransportError):
            waiting.result()
    server.start()

    page = visit(arborist)
    with ThreadPoolExecutor() as pool, server.api(world.agent) as api:
        waiting = pool.submit(api.post, "/gate", json=CUT | {"wait": 55})
        expect(page.locator("#detail")).to_contain_text("18 Cedar Lane")
        page.get_by_role("button", name="Reject").click()
        page.get_by_label("Reason", exact=True).fill(REASON)
        page.get_by_role("button", name="Reject").click()
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        woken = waiting.result().json()
    assert (woken["verdict"], woken["proposal_id"]) == ("deny", asked["proposal_id"])

    server.kill()
    server.start()
    with server.api(world.agent) as api:
        assert REASON in api.post("/gate", json=REWORDED).json()["message"]
        [constraint] = api.get("/constraints", params={"case": CUT["case"]}).json()["items"]
        api.post(f"/constraints/{constraint['id']}/evidence", json={"content": "Assessment filed."}).raise_for_status()
        page.reload()
        page.get_by_label("Reason", exact=True).fill("I have read the assessment.")
        page.get_by_role("button", name="Approve").first.click()
        expect(page.get_by_text("Approved: Lift the block")).to_be_visible()

        assert api.post("/gate", json=CUT).json()["verdict"] == "wait"
        page.reload()
        page.get_by_role("button", name="Approve").first.click()
        assert api.post("/gate", json=CUT | {"wait": 55}).json()["verdict"] == "allow"
        assert api.post("/gate", json=CUT).json()["verdict"] == "spent"
