import asyncio
from datetime import date

import pytest
from memory_gov_client import ConfigurationError
from memory_gov_client.pydantic_ai import Guard, answer
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


class Address(BaseModel):
    city: str


@pytest.fixture
def paid():
    return []


@pytest.fixture
def start(gov, paid):
    def refund(order_id: str, amount: float, currency: str = "EUR") -> str:
        paid.append((order_id, amount))
        return f"Refunded {amount:g}."

    def ship(to: Address, due: date | None = None) -> str:
        return f"{to.city} on {due:%A}"

    def move(address: Address) -> str:
        return address.city

    def start(*arguments, name="refund", guarded=None, **options):
        def reply(messages, info):
            calls = [ToolCallPart(name, args, f"call-{n}") for n, args in enumerate(arguments)]
            return ModelResponse(calls if len(messages) == 1 else [TextPart("Done.")])

        agent = Agent(
            FunctionModel(reply),
            tools=[refund, ship, move],
            output_type=[str, DeferredToolRequests],
            capabilities=[Guard(gov, guarded, **options)],
        )
        return agent, asyncio.run(agent.run("Go."))

    return start


@pytest.fixture
def resume(gov):
    def resume(agent, saved, results=None):
        results = results or asyncio.run(answer(gov, saved.output))
        return asyncio.run(agent.run(message_history=saved.all_messages(), deferred_tool_results=results))

    return resume


def told(result):
    return [p.content for message in result.all_messages() for p in message.parts if isinstance(p, ToolReturnPart)]


def order(order_id, amount=80):
    return {"order_id": order_id, "amount": amount}


def test_the_reviewer_sees_coerced_values_and_defaults(start, reviewer, gov):
    _, result = start(order("A", "80"))
    assert reviewer.next().args == {"order_id": "A", "amount": 80, "currency": "EUR"}
    assert asyncio.run(answer(gov, result.output)) is None


def test_approving_in_the_framework_alone_defers_the_call_again(start, resume, paid):
    agent, saved = start(order("A"))
    assert resume(agent, saved, saved.output.build_results(approve_all=True)).output.approvals
    assert paid == []


def test_resuming_one_history_twice_runs_the_correction_once_and_says_so(start, resume, reviewer, paid):
    agent, saved = start(order("A"))
    reviewer.correct(amount=50)
    first, second = told(resume(agent, saved)), told(resume(agent, saved))
    assert first == second
    assert "amount from 80.0 to 50" in first[0]
    assert paid == [("A", 50)]


def test_of_two_parallel_calls_only_the_approved_one_runs(start, resume, reviewer, paid):
    agent, saved = start(order("A"), order("B"))
    reviewer.reject("Not this order.", blocks=["order_id"], order_id="A")
    reviewer.approve()
    replies = told(resume(agent, saved))
    assert "Refunded 80." in replies
    assert any("Not this order." in reply for reply in replies)
    assert paid == [("B", 80)]


def test_a_correction_reaches_the_tool_as_models_and_dates(start, resume, reviewer):
    agent, saved = start({"to": {"city": "Oslo"}}, name="ship")
    reviewer.correct(to={"city": "Bergen"}, due="2026-03-04")
    assert told(resume(agent, saved))[0].startswith("Bergen on Wednesday")


def test_a_tool_whose_only_argument_is_a_model_can_be_corrected(start, resume, reviewer):
    agent, saved = start({"city": "Oslo"}, name="move")
    reviewer.correct(address={"city": "Bergen"})
    assert told(resume(agent, saved))[0].startswith("Bergen")


def test_tools_that_are_not_named_run_freely_and_a_misspelt_name_warns(start, reviewer):
    with pytest.warns(UserWarning, match="'refnd'"):
        _, result = start({"city": "Oslo"}, name="move", guarded=["refnd"])
    assert (told(result), reviewer.pending()) == (["Oslo"], [])


@pytest.mark.parametrize(("tool", "secret"), [("refund", "order"), ("move", "city")])
def test_a_secret_that_names_no_argument_stops_the_run_before_anything_is_sent(start, reviewer, tool, secret):
    with pytest.raises(ConfigurationError, match=repr(secret)):
        start(order("A"), guarded=[tool], secret=[secret])
    assert reviewer.pending() == []


def test_a_secret_reaches_the_tool_and_not_the_reviewer(start, resume, reviewer, paid):
    agent, saved = start(order("A"), guarded=["refund"], secret=["order_id"])
    assert reviewer.approve().args["order_id"].startswith("secret:")
    resume(agent, saved)
    assert paid == [("A", 80)]
