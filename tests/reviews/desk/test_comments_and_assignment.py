import pytest

from memory_gov.core.errors import Conflict, Forbidden, Invalid
from reviews.desk.services.assigning import assign_case, assign_proposal
from reviews.desk.services.commenting import add_comment
from tests.reviews.desk.support import ask, text_of

ASIDE = "Between us: zebra."


def test_a_comment_reaches_members_and_no_agent(world):
    proposal, client = ask(world), world.browser(world.reviewer)
    for subject in (proposal, proposal.case):
        client.post(f"{subject.get_absolute_url()}comments/", {"text": ASIDE})
    assert text_of(client.get(proposal.get_absolute_url())).count(ASIDE) == 1
    assert text_of(client.get(proposal.case.get_absolute_url())).count(ASIDE) == 2

    world.rule(proposal, "reject")
    for key in (world.agent, world.delegate):
        answers = [key.get(path) for path in (f"/proposals/{proposal.pk}", "/proposals", "/rulings", "/constraints")]
        answers += [key.post("/brief", case="order-1"), key.post("/search", query="between us", case="order-1")]
        assert [(answer.status_code, b"zebra" in answer.content) for answer in answers] == [(200, False)] * 6
    assert "zebra" not in str(world.agent.ask())
    assert not world.project.chain.events.filter(data__contains="zebra").exists()


def test_auditors_agents_and_keys_cannot_comment(world):
    proposal = ask(world)
    for actor in (world.auditor, world.agent.actor, world.delegate.actor):
        with pytest.raises(Forbidden):
            add_comment(proposal, text=ASIDE, by=actor)


def test_a_comment_that_is_refused_is_kept(world):
    long = "word " * 3000
    response = world.browser(world.reviewer).post(f"{ask(world).get_absolute_url()}comments/", {"text": long})
    assert response.status_code in (413, 422)
    assert long.strip() in text_of(response)


@pytest.mark.parametrize("action", ["comments", "assignee"])
def test_another_projects_proposal_and_case_are_not_found(world, other_world, action):
    foreign, client = ask(other_world), world.browser(world.reviewer)
    for path in (f"proposals/{foreign.pk}", f"cases/{foreign.case_id}"):
        assert client.post(world.url(f"{path}/{action}/"), {"text": ASIDE}).status_code == 404


def test_a_proposal_is_assigned_only_to_someone_who_can_rule_on_it(world):
    lesson = world.proposal(world.agent.propose())
    with pytest.raises(Invalid):
        assign_proposal(lesson, to=world.reviewer.member, by=world.admin)
    with pytest.raises(Forbidden):
        assign_proposal(lesson, to=world.ratifier.member, by=world.auditor)
    assign_proposal(lesson, to=world.ratifier.member, by=world.admin)
    assert world.verbs()[-1] == "proposal.assigned"
    with pytest.raises(Conflict):
        assign_proposal(world.rule(lesson), to=None, by=world.admin)


def test_a_case_takes_along_what_waits_and_what_comes_later(world):
    free, taken = ask(world, tool="refund"), ask(world, tool="cancel")
    assign_proposal(taken, to=world.ratifier.member, by=world.ratifier)
    assign_case(free.case, to=world.reviewer.member, by=world.admin)
    later = ask(world, tool="hold")
    assert [str(world.proposal(each).assignee) for each in (free, taken, later)] == ["reviewer", "ratifier", "reviewer"]
