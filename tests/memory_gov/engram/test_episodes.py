import pytest
from engram import APIError


def parts(**given):
    return [{"topic": topic, "content": content} for topic, content in given.items()]


def test_a_part_that_could_join_two_episodes_is_refused(engram, world):
    add = engram(world.agent).memories.add
    add(parts(task_goal="Book a flight.", actions_taken="Booked one."))
    add(parts(task_goal="Book a train.", actions_taken="Booked two."))
    with pytest.raises(APIError, match="episode") as refusal:
        add(parts(feedback="Ask how many travel."))
    assert refusal.value.status_code == 409
    assert not world.project.proposals.exists()


def test_a_whole_episode_in_one_call_leaves_open_ones_alone(engram, world):
    add = engram(world.agent).memories.add
    add(parts(task_goal="Book a flight.", actions_taken="Booked one."))
    add(parts(feedback="Ask how many travel.", task_goal="Book a train.", actions_taken="Booked two."))
    [proposal] = world.project.proposals.all()
    assert "train" in proposal.content
    assert "flight" not in proposal.content


def test_parts_join_only_within_one_caller_group_and_user(engram, world):
    mine, theirs = engram(world.agent).memories.add, engram(world.agent_key("other")).memories.add
    mine(parts(task_goal="Book a flight.", actions_taken="Booked one."), group="g", user_id="ann")
    feedback = parts(feedback="Ask how many travel.")
    theirs(feedback, group="g", user_id="ann")
    mine(feedback, group="h", user_id="ann")
    mine(feedback, group="g", user_id="bo")
    assert not world.project.proposals.exists()
    mine(feedback, group="g", user_id="ann")
    assert world.project.proposals.pending().count() == 1


def test_a_delegate_keys_episode_waits_for_review_too(engram, world):
    engram(world.delegate).memories.add(parts(task_goal="Book.", actions_taken="Booked.", feedback="Ask first."))
    assert (world.project.proposals.pending().count(), world.project.memories.count()) == (1, 0)


def test_one_call_may_hold_several_tasks_and_several_actions_for_each(engram, world):
    first = [
        *parts(task_goal="Book a flight.", actions_taken="Searched."),
        *parts(actions_taken="Paid.", feedback="Ask first."),
    ]
    engram(world.agent).memories.add(
        first + parts(task_goal="Book a train.", actions_taken="Paid.", feedback="Compare fares.")
    )
    assert world.project.proposals.pending().count() == 2
    assert world.project.episodes.filter(parts__content="Searched.\nPaid.").exists()
