from datetime import timedelta
from itertools import permutations

import pytest
import time_machine
from django.utils import timezone

from memory_gov.core.errors import Conflict, Forbidden
from reviews.learning.models import Episode
from reviews.learning.services.drafting import promote
from reviews.learning.services.experience import expire_stale_episodes, record_experience
from tests.reviews.learning.episodes import COMPOSED, PARTS, complete, send
from tests.support.world import ok


@pytest.mark.parametrize("order", list(permutations(PARTS)))
def test_parts_in_any_order_make_one_proposal(world, order):
    answers = [ok(send(world.agent, part)) for part in order]
    assert [set(answer["missing"]) for answer in answers] == [set(order[1:]), {order[2]}, set()]
    assert [bool(answer["proposal_id"]) for answer in answers] == [False, False, True]
    proposal = world.project.proposals.get()
    assert (proposal.content, proposal.scope, proposal.origin) == (COMPOSED, "project", "an episode (composed draft)")
    assert "without a language model" in proposal.reason
    assert not world.project.memories.exists()


def test_a_part_can_be_sent_again_but_not_replaced(world):
    first = complete(world.agent)
    verbs = world.verbs()
    assert complete(world.agent) == first
    assert "already has a different feedback" in ok(send(world.agent, "feedback", content="Fine."), 409)["detail"]
    assert world.verbs() == verbs


def test_any_part_may_name_the_case_and_the_group(world):
    ok(send(world.agent, "task_goal", case="deal-1"))
    ok(send(world.agent, "actions_taken", group="legal"))
    proposal = world.proposal(ok(send(world.agent, "feedback", source="judge")))
    assert (proposal.case.key, proposal.group) == ("deal-1", "legal")
    assert proposal.evidence["feedback from"] == "an automated judge"


@pytest.mark.parametrize("bound", [False, True])
def test_feedback_may_come_after_the_case_has_closed(world, bound):
    key = world.agent_key("deal-agent", case="deal-1") if bound else world.agent
    for part in ("task_goal", "actions_taken"):
        ok(send(key, part, case="deal-1"))
    ok(key.post("/cases/close", case="deal-1"))
    proposal = world.proposal(ok(send(key, "feedback", case="deal-1")))
    assert (proposal.status, proposal.case.key) == ("pending", "deal-1")


def test_one_name_in_two_scopes_is_two_episodes(world, other_world):
    ok(send(world.agent, "task_goal", user_id="ana"))
    assert "task_goal" in ok(send(world.agent, "feedback", user_id="ben"))["missing"]
    assert "task_goal" in ok(send(other_world.agent, "feedback", user_id="ana"))["missing"]
    assert "several episodes" in ok(send(world.agent, "actions_taken"), 409)["detail"]


def test_a_bound_key_cannot_draw_an_episode_into_its_scope(world):
    ok(send(world.agent, "task_goal"))
    assert "task_goal" in ok(send(world.agent_key("bound", user_id="ana"), "feedback"))["missing"]


def test_an_end_users_feedback_stays_theirs_until_a_ratifier_promotes_it(world):
    assert ok(send(world.agent, "feedback", source="end_user"), 422)["field"] == "user_id"
    world.rule(complete(world.agent, source="end_user", user_id="ana"), by=world.reviewer)
    assert "liability" in world.agent.brief(user_id="ana")["text"]
    assert "liability" not in world.agent.brief(user_id="ben")["text"]

    episode = Episode.objects.get()
    with pytest.raises(Forbidden):
        promote(episode, "Check for a liability cap.", by=world.reviewer)
    promote(episode, "Check for a liability cap.", by=world.ratifier)
    assert "liability" not in world.agent.brief(user_id="ben")["text"]
    world.rule(episode.promotion)
    assert "Check for a liability cap." in world.agent.brief(user_id="ben")["text"]


def test_a_rejected_lesson_is_answered_with_its_ruling(world):
    rejected = world.rule(complete(world.agent), "reject")
    assert complete(world.agent, episode="again")["proposal_id"] == str(rejected.pk)


def test_a_stale_episode_expires_and_frees_its_name(world):
    ok(send(world.agent, "task_goal"))
    complete(world.agent, episode="done")
    with time_machine.travel(timezone.now() + timedelta(days=31)):
        assert "task_goal" in ok(send(world.agent, "feedback"))["missing"]
        expire_stale_episodes()
    assert sorted(Episode.objects.values_list("state", flat=True)) == ["concluded", "expired", "open"]
    assert world.verbs().count("episode.expired") == 1


def test_a_looping_agent_cannot_open_episodes_without_end(world, settings):
    settings.PENDING_PER_AGENT = 1
    ok(send(world.agent, "task_goal"))
    assert "1 incomplete episodes" in ok(send(world.agent, "task_goal", episode="next"), 429)["detail"]


@pytest.mark.parametrize("bad", [{"content": " "}, {"source": "boss"}, {"episode": " x"}, {"trust": "ratified"}])
def test_a_bad_part_is_refused_by_name(world, bad):
    assert next(iter(bad)) in ok(send(world.agent, "feedback", **bad), 422)["detail"]
    assert not Episode.objects.exists()


def unnamed(world, *parts, key=None, **fields):
    chosen = {part: PARTS[part] for part in parts}
    return record_experience(world.project, chosen, by=(key or world.agent).actor, **fields)


def test_an_unnamed_part_joins_the_open_episode_of_its_caller_group_and_user(world):
    episode = unnamed(world, "task_goal", "actions_taken", group="g")
    others = [
        unnamed(world, "feedback", group="other"),
        unnamed(world, "feedback", group="g", user_id="ana"),
        unnamed(world, "feedback", group="g", key=world.delegate),
    ]
    assert episode not in others
    joined = unnamed(world, "feedback", group="g")
    assert (joined, joined.proposal.group) == (episode, "g")


def test_an_unnamed_part_that_fits_several_episodes_is_a_conflict(world):
    first, _ = unnamed(world, "task_goal", case="one"), unnamed(world, "task_goal", case="two")
    with pytest.raises(Conflict, match="2 open episodes"):
        unnamed(world, "feedback")
    assert unnamed(world, "feedback", case="one") == first
