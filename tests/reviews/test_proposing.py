from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memory_gov.core.errors import Conflict, Forbidden
from reviews.services.lifecycle import Grounds
from reviews.services.proposing import Change, propose_memory
from tests.support.world import ok

LESSON = {"op": "add", "scope": "project", "content": "Check the order's history first.", "reason": "Why."}


def change(world, memory, status=201, **fields):
    body = {"op": "modify", "memory_id": str(memory.pk), "content": "New words.", "reason": "Why."}
    return ok(world.agent.post("/proposals", body | fields), status)


def test_default_risks_follow_the_scope(world):
    kinds = [{"scope": "case", "case": "c"}, {"scope": "user", "user_id": "u"}, {}, {"invariant": True}]
    assert [world.agent.propose(**kind)["risk"] for kind in kinds] == ["low", "low", "medium", "high"]


def test_a_reviewer_approves_user_memory_but_not_a_lesson(world):
    assert (
        world.rule(world.agent.propose(scope="user", user_id="u"), by=world.reviewer).memory.current.trust == "reviewed"
    )
    lesson = world.agent.propose()
    with pytest.raises(Forbidden):
        world.rule(lesson, by=world.reviewer)
    assert world.rule(lesson).memory.current.trust == "ratified"


def test_a_corrected_lesson_is_remembered_as_the_ratifier_wrote_it(world):
    proposal = world.rule(world.agent.propose(), "correct", content="Read the history first.")
    assert [memory["content"] for memory in world.agent.brief()["memories"]] == ["Read the history first."]
    assert proposal.content == LESSON["content"]


def test_the_same_text_gets_its_twin_whether_pending_or_in_force(world):
    first = world.agent.propose(case="secret-case", user_id="secret-user")
    shouted = LESSON | {"content": " CHECK the order's\r\nhistory first. "}
    twin = ok(world.agent.post("/proposals", shouted, case="other"), 200)
    assert (twin["id"], twin["case"], twin["user_id"]) == (first["id"], None, None)
    memory = world.rule(first).memory
    assert ok(world.agent.post("/proposals", shouted), 200)["memory_id"] == str(memory.pk)
    assert world.project.proposals.count() == 1


@pytest.mark.parametrize("similar", ["Never ask for a receipt over $500.", "Always ask for a receipt over $5000."])
def test_a_similar_text_is_no_twin_whether_pending_or_in_force(world, similar):
    first = world.agent.propose("Always ask for a receipt over $500.")
    second = world.agent.propose(similar)
    world.rule(first)
    world.rule(second)
    remembered = {memory["content"] for memory in world.agent.brief()["memories"]}
    assert remembered == {"Always ask for a receipt over $500.", similar}


def test_the_same_text_for_another_user_is_another_proposal(world):
    assert len({world.agent.propose(scope="user", user_id=user)["id"] for user in ("a", "b")}) == 2


def test_ten_threads_proposing_one_lesson_make_one_proposal(transactional_db, world):
    def propose(_):
        try:
            return propose_memory(
                world.project, Change("add", "Once.", "project"), Grounds("Why."), by=world.agent.actor
            ).created
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as pool:
        assert sum(pool.map(propose, range(10))) == 1


def test_a_rejected_text_is_queued_again_only_with_new_evidence_and_only_so_often(world):
    world.rule(world.agent.propose(evidence="one"), "reject", "Too vague.")
    for stale in ({}, {"evidence": "ONE"}, {"evidence": []}):
        assert ok(world.agent.post("/proposals", LESSON | stale), 409)["ruling"]["reason"] == "Too vague."
    for evidence in ("two", "three"):
        world.rule(world.agent.propose(evidence=evidence), "reject")
    assert "3 times" in ok(world.agent.post("/proposals", LESSON, evidence="four"), 409)["detail"]


def test_modifying_the_content_keeps_the_topic_and_group(world):
    memory = world.remember("Old words.", topic="refunds", group="support")
    now = world.rule(change(world, memory)).memory.current
    assert (now.number, now.content, now.topic, now.group) == (2, "New words.", "refunds", "support")


def test_a_change_takes_its_scope_from_its_target(world):
    assert change(world, world.remember("A lesson."), scope="case", case="c")["scope"] == "project"


def test_one_users_memory_cannot_be_changed_in_anothers_name(world):
    memory = world.remember("Wants calls.", scope="user", user_id="ann")
    change(world, memory, 404, user_id="bob")
    change(world, memory, 404)
    change(world, memory, user_id="ann")


def test_a_change_to_an_older_version_is_refused(world):
    memory = world.remember("Old words.")
    world.rule(change(world, memory))
    assert "version 2" in change(world, memory, 409, content="Other words.", base_version=1)["detail"]


def test_of_two_changes_to_one_memory_the_second_is_stale_until_it_is_read_again(world):
    memory = world.remember("Old words.")
    first, second = change(world, memory), change(world, memory, content="Rival words.")
    world.rule(first)
    assert world.delegate.post(f"/proposals/{second['id']}/votes", outcome="approve", reason="Yes.").status_code == 409
    assert b"Stale" in world.browser(world.ratifier).get(second["url"]).content
    assert world.rule(second).memory.current.number == 3


def test_a_change_to_a_removed_memory_cannot_be_approved(world):
    memory = world.remember("Old words.")
    edit = change(world, memory)
    world.rule(change(world, memory, op="remove", content=None))
    with pytest.raises(Conflict, match="removed"):
        world.rule(edit)


def test_changing_an_invariant_takes_a_council(world):
    invariant = world.agent.propose(invariant=True)
    ratifiers = [world.ratifier, world.member("second", "ratifier")]
    again = world.agent.propose("Another rule.", invariant=True, revises=invariant["id"])
    memory = [world.rule(again, by=ratifier) for ratifier in ratifiers][-1].memory
    assert (memory.kind, world.proposal(invariant).status) == ("invariant", "withdrawn")
    assert change(world, memory, op="remove", content=None)["risk"] == "high"


def test_moving_a_memory_out_of_a_guarded_topic_takes_that_topics_review(world):
    memory = world.remember("Old words.", topic="legal")
    world.policy({"topic": "legal", "risk": "high"})
    assert change(world, memory, topic="misc")["risk"] == "high"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"scope": None}, "scope"),
        ({"scope": "case"}, "case"),
        ({"scope": "user"}, "user_id"),
        ({"content": " "}, "content"),
        ({"reason": ""}, "reason"),
        ({"op": "remove"}, "memory_id"),
    ],
)
def test_an_incomplete_proposal_names_what_is_missing(world, fields, named):
    assert ok(world.agent.post("/proposals", LESSON | fields), 422)["field"] == named
