"""Scope is a wall."""

import pytest

from tests.support.world import REFUND, ok


def contents(api, **scope):
    return [memory["content"] for memory in api.brief(**scope)["memories"]]


@pytest.mark.parametrize("near_miss", ["crew_a", "crew", "%", "Crew-a"])
def test_a_users_note_is_never_found_under_a_similar_id(world, near_miss):
    world.agent.post("/notes", user_id="crew-a", content="Private.")
    assert (contents(world.agent, user_id="crew-a"), contents(world.agent, user_id=near_miss)) == (["Private."], [])


def test_a_note_for_a_case_and_a_user_needs_both_named(world):
    world.agent.post("/notes", case="c", user_id="u", content="Both.")
    scopes = [{"case": "c"}, {"user_id": "u"}, {"case": "c", "user_id": "u"}]
    assert [contents(world.agent, **scope) for scope in scopes] == [[], [], ["Both."]]


def test_a_cases_user_is_fixed_at_first_mention_and_the_refusal_does_not_name_them(world):
    world.agent.ask()
    world.agent.ask(user_id="first-owner")
    for path, body in (("/gate", REFUND), ("/brief", {"case": "order-1"})):
        assert "first-owner" not in str(ok(world.agent.post(path, body, user_id="bob"), 409))


def test_a_key_bound_to_a_user_sees_and_touches_nothing_of_another(world):
    theirs = world.rule(world.agent.ask(user_id="bob"), "reject")
    ann = world.agent_key("agent", user_id="ann")
    assert ann.post("/gate", REFUND).status_code == 403
    assert ann.post("/brief", user_id="bob").status_code == 403
    assert ann.get(f"/proposals/{theirs.pk}").status_code == 404
    assert ann.post(f"/constraints/{theirs.left_constraint.pk}/evidence", content="x").status_code == 404
    assert [ok(ann.get(path))["items"] for path in ("/proposals", "/rulings", "/constraints")] == [[], [], []]
    assert world.proposal(ann.ask(case="anns-case")).end_user.key == "ann"


def test_a_key_bound_to_a_case_cannot_name_another_case_or_a_stranger(world):
    world.agent.post("/notes", user_id="bob", content="Private.")
    bound = world.agent_key("agent", case="order-1")
    assert bound.post("/gate", REFUND, case="order-2").status_code == 403
    assert bound.post("/brief", user_id="bob").status_code == 403
    assert bound.post("/gate", REFUND, user_id="bob").status_code == 403
    assert bound.ask()["verdict"] == "wait"


def test_nothing_of_one_project_shows_in_another(world, other_world):
    memory, asked = world.remember("Our secret."), world.agent.ask()
    rival = other_world.delegate
    assert contents(rival) == []
    assert ok(rival.get("/proposals"))["items"] == []
    assert rival.get(f"/memories/{memory.pk}").status_code == 404
    assert rival.post("/cases/close", case="order-1").status_code == 404
    assert rival.post(f"/proposals/{asked['proposal_id']}/votes", outcome="approve").status_code == 404
    assert rival.post("/proposals", op="remove", memory_id=str(memory.pk), reason="x").status_code == 404


def test_a_read_does_not_make_the_case_that_it_names(world):
    world.agent.brief(case="unheard-of", user_id="nobody")
    assert not world.project.cases.exists()
