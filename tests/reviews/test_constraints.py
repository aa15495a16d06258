import pytest

from memory_gov.core.errors import Forbidden, Invalid
from reviews.services import constraints, lifting
from tests.support.world import ok


def reject(world, by=None, **block):
    return world.rule(world.agent.ask(user_id="ann"), "reject", "Not this order.", by=by, **block).left_constraint


def verdict(world, **fields):
    return world.agent.ask(**{"call_id": "new"} | fields)["verdict"]


def test_a_rejected_tool_is_denied_under_a_new_id_with_other_arguments_and_any_spelling(world):
    reject(world)
    assert verdict(world, args={"anything": 1}, tool=" Refund ", gate="other") == "deny"
    assert world.project.proposals.count() == 1


def test_a_constraint_binds_every_agent(world):
    reject(world)
    assert world.agent_key("other").ask()["verdict"] == "deny"


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"order_id": " a1 ", "amount": 5}, "deny"),
        ({"amount": 5}, "deny"),
        ({"order_id": None}, "deny"),
        ({"order_id": "B2"}, "wait"),
    ],
)
def test_chosen_arguments_match_loosely(world, args, expected):
    reject(world, blocks="arguments", arguments=("order_id",))
    assert verdict(world, args=args) == expected


@pytest.mark.parametrize(("amount", "expected"), [("80", "deny"), ("80.00", "deny"), (79, "wait")])
def test_an_exact_call_matches_loosely(world, amount, expected):
    reject(world, blocks="call")
    assert verdict(world, args={"order_id": "A1", "amount": amount}) == expected


@pytest.mark.parametrize(
    ("reach", "expected"), [("case", ["wait", "wait"]), ("user", ["deny", "wait"]), ("project", ["deny", "deny"])]
)
def test_a_constraint_holds_as_far_as_the_reviewer_chose(world, reach, expected):
    reject(world, reach=reach)
    assert [verdict(world, case=f"of-{user}", user_id=user) for user in ("ann", "bob")] == expected


def test_leaving_out_the_user_does_not_escape_their_constraint(world):
    world.agent.ask(case="second", user_id="ann", tool="email")
    reject(world, reach="user")
    assert verdict(world, case="second") == "deny"


def test_a_wide_constraint_tells_other_cases_nothing_of_its_own(world):
    reject(world, reach="project", blocks="arguments", arguments=("order_id",))
    answer = str(world.agent.ask(case="elsewhere", args={}))
    assert "Not this order." in answer
    assert not any(secret in answer for secret in ("order-1", "A1", "ann'"))


def test_only_a_ratifier_blocks_project_wide_and_a_refused_rejection_leaves_nothing(world):
    with pytest.raises(Forbidden):
        reject(world, by=world.reviewer, reach="project")
    assert world.project.proposals.get().is_pending
    assert "vote.cast" not in world.verbs()


def test_a_newer_constraint_beats_an_approval(world):
    other = world.agent.ask(args={"order_id": "B"})
    world.rule(world.agent.ask())
    world.rule(other, "reject")
    assert world.agent.ask()["cause"] == "constraint"


def test_a_constraint_is_matched_against_corrected_arguments_too(world):
    other = world.agent.ask(args={"order_id": "B"})
    world.rule(world.agent.ask(), "correct", args={"order_id": "B", "amount": 1})
    world.rule(other, "reject", blocks="arguments", arguments=("order_id",))
    assert world.agent.ask()["cause"] == "constraint"


def test_the_first_denial_of_a_call_is_audited_and_all_are_counted(world):
    reject(world)
    for _ in range(3):
        verdict(world)
    assert world.verbs().count("call.denied") == 1
    assert ok(world.agent.get("/constraints", case="order-1"))["items"][0]["attempts"] == 3


def test_further_tools_can_be_blocked(world):
    constraint = reject(world, blocks="call", further_tools=("credit",))
    constraints.add_tools(constraint, tools=["voucher"], by=world.reviewer)
    assert [verdict(world, tool=tool, args={"x": 1}) for tool in ("credit", "voucher", "email")] == [
        "deny",
        "deny",
        "wait",
    ]


def test_an_argument_that_the_call_lacks_cannot_be_matched(world):
    with pytest.raises(Invalid, match="no argument named 'oder_id'"):
        reject(world, blocks="arguments", arguments=("oder_id",))


def test_rejected_evidence_leaves_the_constraint_and_is_not_queued_twice(world):
    path = f"/constraints/{reject(world).pk}/evidence"
    lift = ok(world.agent.post(path, content="Trust me."), 201)
    assert ok(world.agent.post(path, content="trust  me."), 200)["id"] == lift["id"]
    world.rule(lift, "reject", "That is no evidence.")
    assert ok(world.agent.post(path, content="Trust me."), 409)["ruling"]["reason"] == "That is no evidence."
    assert verdict(world) == "deny"


def test_lifting_takes_the_rejections_risk(world):
    rejection = world.rule(world.agent.ask(risk="high"), "reject")
    lift = ok(world.agent.post(f"/constraints/{rejection.left_constraint.pk}/evidence", content="Done."), 201)
    world.rule(lift, by=world.reviewer)
    assert verdict(world) == "deny"
    world.rule(lift, by=world.ratifier)
    assert verdict(world) == "wait"


def test_a_reviewer_lifts_their_own_kind_of_constraint_but_not_a_project_wide_one(world):
    wide = reject(world, reach="project")
    assert lifting.lift(wide, reason="No longer needed.", by=world.reviewer).is_pending
    assert verdict(world) == "deny"
    lifting.lift(wide, reason="Agreed.", by=world.ratifier)
    assert verdict(world) == "wait"
    assert not world.project.proposals.pending().filter(op="lift").exists()


def test_the_constraints_page_lifts_and_widens(world):
    constraint, page = reject(world), world.browser(world.reviewer)
    page.post(constraint.get_absolute_url(), {"widen": "", "further_tools": "credit; voucher"})
    assert verdict(world, tool="voucher") == "deny"
    page.post(constraint.get_absolute_url(), {"lift": "", "reason": "Cleared with finance."})
    assert verdict(world, tool="voucher") == "wait"
    late = page.post(constraint.get_absolute_url(), {"lift": "", "reason": "My half-typed reason"})
    assert late.status_code == 409
    assert b"My half-typed reason" in late.content


def test_another_projects_constraint_does_not_exist(world, other_world):
    constraint = reject(world, reach="project")
    assert other_world.agent.post(f"/constraints/{constraint.pk}/evidence", content="x").status_code == 404
    assert other_world.agent.ask()["verdict"] == "wait"
