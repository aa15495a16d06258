from datetime import timedelta

import pytest
from django.utils import timezone

from memory_gov.access import permissions
from memory_gov.access.actors import SHELL, Actor
from memory_gov.access.models import User
from memory_gov.access.services import members, roles
from memory_gov.core.errors import Conflict, Forbidden, Invalid
from reviews.services import ending
from reviews.services.lifecycle import Grounds
from reviews.services.proposing import Change, propose_memory
from reviews.services.voting import Ballot, cast_vote, seen_state
from tests.support.world import ok

FIFTY = {"order_id": "A1", "amount": 50}


@pytest.mark.parametrize("outcome", ["reject", "rework"])
def test_refusing_needs_a_reason(world, outcome):
    with pytest.raises(Invalid, match="reason"):
        world.rule(world.agent.ask(), outcome, " \r\n")


def test_only_ordinary_actions_and_low_risk_memory_are_approved_without_a_reason(world):
    for easy in (world.agent.ask(), world.agent.propose(scope="case", case="c")):
        assert world.rule(easy, reason="").status == "approved"
    for weighty in (world.agent.ask(case="c", risk="high"), world.agent.propose()):
        with pytest.raises(Invalid, match="reason"):
            world.rule(weighty, reason="")


def test_neither_an_admin_nor_a_superuser_nor_the_shell_can_rule(world):
    asked = world.agent.ask()
    superuser = Actor(member=User.objects.create_superuser("root"))
    for actor in (world.admin, world.auditor, superuser, SHELL, world.agent.actor):
        with pytest.raises(Forbidden):
            world.rule(asked, by=actor)


def test_the_second_of_two_reviewers_is_told_who_ruled(world):
    asked = world.agent.ask()
    read_earlier = world.proposal(asked)
    world.rule(asked, by=world.reviewer)
    with pytest.raises(Conflict, match=r"reviewer \(reviewer\) has already approved"):
        cast_vote(read_earlier, Ballot("reject", "No."), by=world.ratifier)


def test_an_expired_proposal_cannot_be_approved(world, time_machine):
    asked = world.agent.ask(expires_at=(timezone.now() + timedelta(minutes=1)).isoformat())
    time_machine.move_to(timezone.now() + timedelta(minutes=2))
    with pytest.raises(Conflict, match="expired"):
        world.rule(asked)


def test_a_council_is_two_different_people(world):
    asked = world.agent.ask(risk="high")
    assert world.rule(asked, by=world.reviewer).is_pending
    with pytest.raises(Conflict, match="already voted"):
        world.rule(asked, by=world.reviewer)
    assert world.rule(asked, by=world.ratifier).status == "approved"


def test_one_rejection_rejects_for_a_council(world):
    asked = world.agent.ask(risk="high")
    world.rule(asked, by=world.reviewer)
    assert world.rule(asked, "reject", by=world.ratifier).status == "rejected"


def test_the_proposer_does_not_sit_on_the_council(world):
    change = Change("add", "Never delete backups.", "project", invariant=True)
    proposal = propose_memory(world.project, change, Grounds("It matters."), by=world.ratifier).proposal
    with pytest.raises(Forbidden, match="other than the one who proposed"):
        world.rule(proposal, by=world.ratifier)


def test_a_correction_voids_earlier_votes_and_is_hidden_until_it_is_the_ruling(world):
    asked = world.agent.ask(risk="high")
    world.rule(asked, by=world.reviewer)
    assert world.rule(asked, "correct", "Only half.", args=FIFTY, by=world.ratifier).is_pending
    shown = ok(world.agent.get(f"/proposals/{asked['proposal_id']}"))
    assert (shown["args"]["amount"], shown["ruling"]) == (80, None)
    assert world.rule(asked, by=world.reviewer).status == "corrected"
    assert world.agent.ask()["args"] == FIFTY


def test_an_approval_of_what_was_corrected_meanwhile_is_refused(world):
    proposal = world.proposal(world.agent.ask(risk="high"))
    seen = seen_state(proposal)
    world.rule(proposal, "correct", args=FIFTY, by=world.ratifier)
    with pytest.raises(Conflict, match="while you were reading"):
        cast_vote(proposal, Ballot("approve", "Fine.", seen=seen), by=world.reviewer)


def test_a_correction_into_a_guarded_range_needs_that_ranges_review(world):
    world.policy(
        {"tool": "refund", "condition": {"argument": "amount", "operator": ">", "value": "500"}, "risk": "high"}
    )
    assert world.rule(world.agent.ask(), "correct", args=FIFTY | {"amount": 5000}).is_pending


def test_a_correction_must_fit_the_tools_schema(world):
    schema = {"properties": {"amount": {"type": "integer", "maximum": 80}, "order_id": {"pattern": "^(A+)+1$"}}}
    asked = world.agent.ask(schema=schema)
    for args, fault in (
        ({"amount": "50"}, "amount"),
        ({"amount": 90}, "maximum"),
        ({"order_id": "A" * 60}, "does not match"),
    ):
        with pytest.raises(Invalid, match=fault):
            world.rule(asked, "correct", args=args)
    assert world.rule(asked, "correct", args=FIFTY).status == "corrected"


def test_a_schema_that_points_outside_itself_is_not_followed(world, tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    asked = world.agent.ask(schema={"$ref": (tmp_path / "schema.json").as_uri()})
    with pytest.raises(Invalid, match="cannot be resolved"):
        world.rule(asked, "correct", args=FIFTY)


def test_a_council_counts_only_roles_granted_before_the_proposal_until_it_is_proposed_again(world):
    asked = world.agent.ask(risk="high")
    newcomer = world.member("newcomer", "reviewer")
    with pytest.raises(Forbidden, match="granted before"):
        world.rule(asked, by=newcomer)
    again = ending.propose_again(world.proposal(asked), by=world.reviewer)
    world.rule(again, by=newcomer)
    world.rule(again, by=world.reviewer)
    assert world.agent.ask()["verdict"] == "allow"


def test_widening_an_old_role_does_not_fill_a_council(world):
    role = roles.create_role(world.project, name="observer", grants=[], by=world.admin)
    observer = world.member("watcher", "observer")
    asked = world.agent.ask(risk="high")
    roles.change_role(role, grants=[permissions.RULE], by=world.admin)
    with pytest.raises(Forbidden, match="granted before"):
        world.rule(asked, by=observer)


def test_removing_a_role_voids_its_uncounted_vote_and_its_delegate_key(world):
    key, asked = world.delegate_key(world.reviewer), world.agent.ask(risk="high")
    world.rule(asked, by=world.reviewer)
    members.set_roles(world.project, world.reviewer.member, roles=["auditor"], by=world.admin)
    assert world.rule(asked, by=world.ratifier).is_pending
    ordinary = world.agent.ask(case="order-2")["proposal_id"]
    assert key.post(f"/proposals/{ordinary}/votes", outcome="approve").status_code == 403


def test_a_required_role_is_enforced_and_named_on_the_ruling(world):
    roles.create_role(world.project, name="finance", grants=[], by=world.admin)
    world.policy({"tool": "ref*", "role": "finance"})
    asked = world.agent.ask()
    with pytest.raises(Forbidden, match="takes the role finance"):
        world.rule(asked, by=world.ratifier)
    assert world.rule(asked, by=world.member("cashier", "reviewer", "finance")).ruling.role == "finance"


def test_lowering_policy_never_lowers_a_pending_proposal(world):
    world.policy({"tool": "refund", "risk": "high"})
    asked = world.agent.ask()
    world.policy({"tool": "refund", "risk": "low"})
    assert world.rule(asked).is_pending


def test_a_delegate_key_rules_as_its_member_and_is_shown_as_such(world):
    path = f"/proposals/{world.agent.ask()['proposal_id']}/votes"
    ruled = ok(
        world.delegate.post(path, outcome="Reject", reason="No.", blocks=["order_id"], until="a receipt is filed")
    )
    assert (ruled["status"], ruled["ruling"]["reviewer"], ruled["ruling"]["via_key"]) == ("rejected", "ratifier", True)
    assert world.agent.ask()["constraints"][0]["until"] == "a receipt is filed"
    assert world.project.chain.events.get(verb="vote.cast").via_key_id == world.delegate.key.pk


def test_keys_cannot_rule_beyond_their_kind(world):
    action, lesson, grave = world.agent.ask(), world.agent.propose(), world.agent.ask(case="c", risk="high")
    refused = [
        (world.agent, action["proposal_id"]),
        (world.delegate_key(world.ratifier), lesson["id"]),
        (world.delegate, grave["proposal_id"]),
    ]
    for key, proposal_id in refused:
        assert key.post(f"/proposals/{proposal_id}/votes", outcome="approve", reason="Yes.").status_code == 403


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"outcome": "approve", "args": FIFTY}, "args"),
        ({"outcome": "correct"}, "args"),
        ({"outcome": "correct", "args": {"amount": 80.0, "order_id": "A1"}}, "args"),
        ({"outcome": "correct", "args": FIFTY, "content": "x"}, "content"),
        ({"outcome": "approve", "until": "later"}, "until"),
        ({"outcome": "reject", "blocks": []}, "blocks"),
        ({"outcome": "reject", "blocks": "nothing", "until": "later"}, "blocks"),
    ],
)
def test_a_vote_that_contradicts_itself_names_the_field(world, body, field):
    path = f"/proposals/{world.agent.ask()['proposal_id']}/votes"
    assert ok(world.delegate.post(path, body, reason="Why."), 422)["field"] == field


def test_a_claimed_approval_cannot_be_revoked(world):
    proposal = world.rule(world.agent.ask())
    world.agent.ask()
    assert "too late" in ok(world.delegate.post(f"/proposals/{proposal.pk}/revoke", reason="Oops."), 409)["detail"]
