"""The gate's table, row by row."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.gate import asking
from reviews.services import ending
from reviews.services.ending import revoke
from reviews.services.policy import set_stop
from tests.support.world import REFUND, ok

FIFTY = {"order_id": "A1", "amount": 50}


def soon():
    return (timezone.now() + timedelta(minutes=5)).isoformat()


def test_a_new_call_waits_and_the_message_says_that_it_has_not_run(world):
    answer = world.agent.ask()
    assert (answer["verdict"], answer["args"], answer["ruling"]) == ("wait", None, None)
    assert "has not run" in answer["message"]


def test_an_approved_call_is_allowed_once(world):
    world.rule(world.agent.ask(), reason="")
    allowed = world.agent.ask()
    assert (allowed["verdict"], allowed["args"]) == ("allow", REFUND["args"])
    assert (allowed["ruling"]["reviewer"], allowed["ruling"]["role"]) == ("ratifier", "ratifier")
    again = world.agent.ask()
    assert (again["verdict"], again["execution"]) == ("spent", "unknown")


def test_looking_does_not_claim(world):
    world.rule(world.agent.ask())
    assert [world.agent.ask(claim=claim)["verdict"] for claim in (False, False, True)] == ["ready", "ready", "allow"]


def test_a_replayed_step_gets_its_recorded_result(world):
    proposal = world.rule(world.agent.ask())
    world.agent.ask()
    ok(world.agent.post(f"/proposals/{proposal.pk}/result", ok=True, result={"refund": "r_1"}))
    replay = world.agent.ask()
    assert (replay["verdict"], replay["execution"], replay["result"]) == ("spent", "succeeded", {"refund": "r_1"})


def test_key_order_and_a_trailing_zero_do_not_make_another_call(world):
    first = world.agent.ask()
    body = '{"tool": "refund", "case": "order-1", "args": {"amount": 80.0,\r\n "order_id": "A1"}}'
    assert ok(world.agent.post("/gate", body))["proposal_id"] == first["proposal_id"]


@pytest.mark.parametrize("amount", [81, "80", True, 80.5])
def test_an_approval_covers_no_other_arguments(world, amount):
    world.rule(world.agent.ask())
    assert world.agent.ask(args={"order_id": "A1", "amount": amount})["verdict"] == "wait"


def test_long_integers_keep_every_digit(world):
    args = {"account": 10**40 + 1}
    world.rule(world.agent.ask(args=args))
    assert world.agent.ask(args={"account": 10**40})["verdict"] == "wait"
    assert world.agent.ask(args=args)["args"] == args


def test_one_id_for_two_orders_makes_two_proposals(world):
    answers = [world.agent.ask(call_id="refund:0", args={"order_id": order}) for order in "AB"]
    assert answers[0]["proposal_id"] != answers[1]["proposal_id"]


def test_a_retry_under_a_new_id_joins_and_cannot_become_two_refunds(world):
    first, second = (world.agent.ask(call_id=name) for name in "ab")
    assert first["proposal_id"] == second["proposal_id"]
    world.rule(first)
    assert [world.agent.ask(call_id=name)["verdict"] for name in "cab"] == ["allow", "spent", "spent"]


def test_the_same_call_under_a_new_id_after_it_ran_goes_to_a_reviewer_who_is_told(world):
    world.rule(world.agent.ask(call_id="a"))
    world.agent.ask(call_id="a")
    repeat = world.agent.ask(call_id="b")
    assert repeat["verdict"] == "wait"
    assert b"allowed to run" in world.browser(world.reviewer).get(repeat["url"]).content


def test_naming_a_finished_proposal_in_repeats_starts_afresh_once(world):
    done = world.rule(world.agent.ask())
    world.agent.ask()
    repeat = world.agent.ask(repeats=str(done.pk))
    world.rule(repeat)
    assert [world.agent.ask(repeats=str(done.pk))["verdict"], world.agent.ask()["verdict"]] == ["allow", "spent"]
    assert world.project.proposals.count() == 2


def test_a_corrected_call_runs_as_corrected_and_answers_to_both_arguments(world):
    world.rule(world.agent.ask(), "correct", "Half was delivered.", args=FIFTY)
    allowed = world.agent.ask()
    assert (allowed["verdict"], allowed["args"]) == ("allow", FIFTY)
    for again in (world.agent.ask(), world.agent.ask(args=FIFTY)):
        assert again["verdict"] == "spent"
        assert "amount is 50 instead of 80" in again["message"]


def test_only_the_agent_that_proposed_can_claim(world):
    world.rule(world.agent.ask())
    assert world.agent_key("other").ask()["verdict"] == "wait"
    assert world.agent.ask()["verdict"] == "allow"


def test_of_two_tools_that_wait_only_the_approved_one_runs(world):
    world.rule(world.agent.ask(tool="refund"))
    world.rule(world.agent.ask(tool="delete_account"), "reject")
    assert [world.agent.ask(tool=tool)["verdict"] for tool in ("refund", "delete_account")] == ["allow", "deny"]


@pytest.mark.parametrize(
    ("outcome", "block", "cause"), [("reject", {"blocks": "nothing"}, "rejected"), ("rework", {}, "needs_rework")]
)
def test_a_refused_attempt_is_denied_with_the_reason_and_not_queued_again(world, outcome, block, cause):
    world.rule(world.agent.ask(), outcome, "Attach the receipt.", **block)
    denied = world.agent.ask()
    assert (denied["verdict"], denied["cause"]) == ("deny", cause)
    assert "Attach the receipt." in denied["message"]
    assert world.project.proposals.count() == 1


def test_a_revision_starts_afresh_once_however_often_it_is_asked(world):
    sent_back = str(world.rule(world.agent.ask(), "rework").pk)
    revision = world.agent.ask(revises=sent_back, evidence="receipt")
    assert str(world.proposal(revision).revises_id) == sent_back
    world.rule(revision)
    assert [world.agent.ask(revises=sent_back)["verdict"] for _ in range(2)] == ["allow", "spent"]


def test_revising_an_open_call_withdraws_it_so_that_only_one_can_run(world):
    first = world.rule(world.agent.ask())
    world.agent.ask(args=FIFTY, revises=str(first.pk))
    assert world.agent.ask()["cause"] == "withdrawn"


def test_a_revision_cannot_name_another_cases_proposal(world):
    elsewhere = world.agent.ask(case="order-2")["proposal_id"]
    assert world.agent.post("/gate", REFUND, revises=elsewhere).status_code == 404


def test_a_withdrawn_call_is_denied(world):
    ok(world.agent.post(f"/proposals/{world.agent.ask()['proposal_id']}/withdraw"))
    assert world.agent.ask()["cause"] == "withdrawn"


def test_a_revoked_approval_is_denied_with_the_reason(world):
    proposal = world.rule(world.agent.ask())
    ending.revoke(proposal, reason="The customer called back.", by=world.reviewer)
    denied = world.agent.ask()
    assert (denied["cause"], denied["ruling"]["reason"]) == ("revoked", "The customer called back.")


@pytest.mark.parametrize("approved", [False, True])
def test_expiry_leaves_the_tool_unrun(world, time_machine, approved):
    asked = world.agent.ask(expires_at=soon())
    if approved:
        world.rule(asked)
    time_machine.move_to(timezone.now() + timedelta(minutes=6))
    assert world.agent.ask()["cause"] == "expired"
    assert world.verbs()[-1] == "proposal.expired"


def test_a_call_waits_for_a_second_vote_when_policy_starts_to_ask_for_one(world):
    first = world.rule(world.agent.ask(), "correct", args=FIFTY, by=world.reviewer)
    world.policy({"tool": "refund", "risk": "high"})
    linked = world.agent.ask()
    assert linked["verdict"] == "wait"
    assert world.proposal(linked).revises == first
    world.policy()
    assert world.agent.ask(call_id="another")["proposal_id"] == linked["proposal_id"]
    world.rule(linked, by=world.ratifier)
    assert world.agent.ask()["args"] == FIFTY
    assert world.agent.ask()["verdict"] == "spent"


def test_a_gates_name_can_ask_for_more_review_but_makes_no_other_call(world):
    world.policy({"gate": "legal", "risk": "high"})
    first = world.agent.ask()
    assert world.agent.ask(gate="legal")["proposal_id"] == first["proposal_id"]
    assert world.proposal(first).votes_needed == 2


def test_an_agent_can_raise_the_risk_but_not_lower_it(world):
    assert world.proposal(world.agent.ask(risk="low")).risk == "medium"
    assert world.proposal(world.agent.ask(case="order-2", risk="HIGH")).risk == "high"


def test_closing_a_case_withdraws_what_is_open_and_keeps_its_constraints(world):
    world.rule(world.agent.ask(tool="email"), "reject")
    world.rule(world.agent.ask())
    world.agent.ask(tool="cancel")
    lesson = world.agent.propose(case="order-1")
    assert ok(world.agent.post("/cases/close", case="order-1"))["status"] == "closed"
    causes = [world.agent.ask(tool=tool)["cause"] for tool in ("email", "refund", "cancel", "new")]
    assert causes == ["constraint", "withdrawn", "withdrawn", "withdrawn"]
    assert list(world.project.proposals.pending()) == [world.proposal(lesson)]


def test_the_stop_switch_denies_even_an_approved_call_until_an_admin_releases_it(world):
    other = world.agent_key("other")
    world.rule(world.agent.ask())
    set_stop(world.project, agent=world.agent.key.agent, stopped=True, by=world.reviewer)
    assert (world.agent.ask()["cause"], other.ask()["verdict"]) == ("stopped", "wait")
    set_stop(world.project, stopped=True, by=world.admin)
    assert other.ask()["cause"] == "stopped"
    set_stop(world.project, stopped=False, by=world.admin)
    set_stop(world.project, agent=world.agent.key.agent, stopped=False, by=world.admin)
    assert world.agent.ask()["verdict"] == "allow"


def test_a_looping_agent_cannot_bury_the_queue(world, settings):
    settings.PENDING_PER_AGENT = 2
    for order in "AB":
        world.agent.ask(args={"order_id": order})
    refused = world.agent.post("/gate", REFUND)
    assert (refused.status_code, refused["Retry-After"]) == (429, "60")
    assert world.agent.ask(args={"order_id": "A"})["verdict"] == "wait"
    assert world.agent_key("other").ask()["verdict"] == "wait"


def test_a_delegate_key_cannot_use_the_gate(world):
    assert world.delegate.post("/gate", REFUND).status_code == 403


def test_asking_again_writes_nothing(world):
    world.agent.ask()
    before = world.verbs()
    world.agent.ask()
    assert world.verbs() == before


@pytest.mark.parametrize("meanwhile", ["constraint", "revoked", "stopped", "spent"])
def test_what_happens_while_a_claim_waits_for_the_lock_counts(world, monkeypatch, meanwhile):
    approved, other = world.rule(world.agent.ask()), world.agent.ask(args={"amount": 1})
    act = {
        "constraint": lambda: world.rule(other, "reject"),
        "revoked": lambda: revoke(approved, reason="No.", by=world.reviewer),
        "stopped": lambda: set_stop(world.project, stopped=True, by=world.admin),
        "spent": world.agent.ask,
    }[meanwhile]

    def after_a_wait(*arguments, **named):
        monkeypatch.undo()
        act()
        return asking.audited(*arguments, **named)

    monkeypatch.setattr(asking, "audited", after_a_wait)
    answer = world.agent.ask()
    assert (answer["cause"] or answer["verdict"]) == meanwhile
