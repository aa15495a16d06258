from datetime import timedelta

from django.utils import timezone

from tests.support.world import REFUND, ok

KEY = {"Idempotency-Key": "k1"}


def verdict(world, **fields):
    return ok(world.agent.post("/gate", REFUND | fields, headers=KEY))["verdict"]


def test_a_lost_allow_is_repeated_for_a_minute_to_that_key_alone(world, time_machine):
    assert verdict(world) == "wait"
    world.rule(world.agent.ask())
    assert [verdict(world), verdict(world), world.agent.ask()["verdict"]] == ["allow", "allow", "spent"]
    time_machine.move_to(timezone.now() + timedelta(seconds=61))
    assert verdict(world) == "spent"


def test_an_allow_is_not_repeated_once_a_result_has_come(world):
    proposal = world.rule(world.agent.ask())
    assert verdict(world) == "allow"
    world.agent.post(f"/proposals/{proposal.pk}/result", ok=True)
    assert verdict(world) == "spent"


def test_an_allow_is_not_repeated_once_a_constraint_has_come(world):
    other = world.agent.ask(args={"order_id": "B"})
    world.rule(world.agent.ask())
    assert verdict(world) == "allow"
    world.rule(other, "reject")
    assert verdict(world) == "spent"


def test_a_claims_key_is_refused_for_another_call(world):
    world.rule(world.agent.ask())
    verdict(world)
    assert "Idempotency-Key" in ok(world.agent.post("/gate", REFUND, tool="other", headers=KEY), 422)["detail"]


def test_other_writes_replay_their_first_answer(world):
    first, second = (world.agent.post("/notes", case="c", content="Called twice.", headers=KEY) for _ in range(2))
    assert ok(first, 201) == ok(second, 201)
    assert world.project.memories.count() == 1
    assert world.agent.post("/notes", case="c", content="Something else.", headers=KEY).status_code == 422
    assert (
        ok(world.agent_key("other").post("/notes", case="c", content="Mine.", headers=KEY), 201)["content"] == "Mine."
    )


def test_a_refusal_is_not_replayed(world):
    assert world.agent.post("/notes", content="No scope.", headers=KEY).status_code == 422
    assert world.agent.post("/notes", content="Fixed.", case="c", headers=KEY).status_code == 201
