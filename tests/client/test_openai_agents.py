import asyncio

import pytest
from agents import Agent, RunContextWrapper, Runner, RunState, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from memory_gov_client.openai_agents import answer, guard


@pytest.fixture
def paid():
    return []


@pytest.fixture
def refund(gov, paid):
    @guard(gov)
    @function_tool
    def refund(context: RunContextWrapper, order_id: str, amount: float, currency: str = "EUR") -> str:
        """Refund an order."""
        if order_id == "missing":
            raise LookupError("No such order.")
        paid.append((order_id, amount))
        return f"Refunded {amount:g}."

    return refund


def start(tool, *arguments):
    calls = [function_call(tool.name, args, call_id=f"call-{n}") for n, args in enumerate(arguments)]
    agent = Agent("support", model=ScriptedModel([calls, *[[assistant_message("Done.")]] * 2]), tools=[tool])
    return agent, asyncio.run(Runner.run(agent, "Refund."))


def resume(agent, saved, *, by_hand=False):
    async def run():
        state = await RunState.from_string(agent, saved.to_state().to_string())
        if by_hand:
            for item in state.get_interruptions():
                state.approve(item)
        else:
            await answer(state)
        return await Runner.run(agent, state)

    return asyncio.run(run())


def told(result):
    return [item["output"] for item in result.to_input_list() if item.get("type") == "function_call_output"]


def order(order_id, amount=80):
    return {"order_id": order_id, "amount": amount}


def test_a_call_that_validation_changes_is_asked_about_as_it_will_run(refund, reviewer):
    _, result = start(refund, order("A", "80"))
    assert reviewer.next().args == {"order_id": "A", "amount": 80, "currency": "EUR"}
    assert [d.proposal_id for d in asyncio.run(answer(result.to_state()))] == [reviewer.next().id]


def test_resuming_early_interrupts_again(refund, paid):
    assert resume(*start(refund, order("A"))).interruptions
    assert paid == []


def test_approving_in_the_sdk_alone_runs_nothing(refund, paid):
    assert "not run" in told(resume(*start(refund, order("A")), by_hand=True))[0]
    assert paid == []


def test_resuming_one_state_twice_runs_the_correction_once_and_says_so(refund, reviewer, paid):
    agent, saved = start(refund, order("A"))
    reviewer.correct(amount=50)
    first, second = told(resume(agent, saved)), told(resume(agent, saved))
    assert first == second
    assert "amount from 80.0 to 50" in first[0]
    assert paid == [("A", 50)]


def test_of_two_parallel_calls_only_the_approved_one_runs(refund, reviewer, paid):
    agent, saved = start(refund, order("A"), order("B"))
    reviewer.reject("Not this order.", blocks=["order_id"], order_id="A")
    reviewer.approve()
    replies = told(resume(agent, saved))
    assert "Refunded 80." in replies
    assert any("Not this order." in reply for reply in replies)
    assert paid == [("B", 80)]


def test_a_blocked_tool_is_denied_without_an_interruption(refund, reviewer):
    start(refund, order("A"))
    reviewer.reject("No refunds here.")
    _, result = start(refund, order("B"))
    assert "No refunds here." in told(result)[0]
    assert (result.interruptions, reviewer.pending()) == ([], [])


def test_an_error_that_the_sdk_swallows_is_still_reported_as_a_failure(refund, reviewer, gov):
    agent, saved = start(refund, order("missing"))
    proposal = reviewer.approve()
    assert resume(agent, saved).final_output == "Done."
    assert gov.proposal(proposal.id).execution == "failed"


def test_invalid_arguments_go_back_to_the_model_and_not_to_a_reviewer(refund, reviewer, paid):
    _, result = start(refund, order("A", "eighty"))
    assert (result.final_output, reviewer.pending(), paid) == ("Done.", [], [])


def test_a_plain_async_function_can_be_guarded(gov, reviewer):
    @guard(gov)
    async def ship(order_id: str) -> str:
        return f"Shipped {order_id}."

    agent, saved = start(ship, {"order_id": "A"})
    reviewer.approve()
    assert told(resume(agent, saved)) == ["Shipped A."]
