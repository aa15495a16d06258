import asyncio

import pytest
from engram import (
    APIError,
    AsyncEngramClient,
    ConversationInput,
    MessageInput,
    PreExtractedInput,
    PreExtractedItem,
    StringInput,
    ToolCallFuncInput,
    ToolCallInput,
)

from lessons.models import Memory

CASE = {"case_id": "order-1"}


def contents(client, **where):
    return sorted(memory.content for memory in client.memories.search(query="", retrieval_config="fetch", **where))


def refused(status, complaint):
    return pytest.raises(APIError, match=complaint, check=lambda error: error.status_code == status)


def test_every_kind_of_input_is_stored_as_given(engram, world):
    app = engram(world.agent)
    call = ToolCallInput(id="1", function=ToolCallFuncInput("weather", '{"city": "Oslo"}'))
    inputs = {
        "string": StringInput(["Likes tea.", "Likes rain."], created_at="2020-01-01T00:00:00Z"),
        "conversation": ConversationInput([MessageInput("user", "Hi."), MessageInput("assistant", tool_calls=[call])]),
        "pre_extracted": PreExtractedInput([PreExtractedItem("Lives in Oslo.", "Home")]),
    }
    for kind, given in inputs.items():
        run = app.runs.wait(app.memories.add(given, user_id="ann").run_id)
        assert (run.input_type, run.user_id) == (kind, "ann")
    app.memories.add([{"role": "user", "content": [{"type": "text", "text": "Bye."}], "refusal": None}], user_id="ann")
    assert contents(app, user_id="ann") == [
        *("Likes rain.", "Likes tea.", "Lives in Oslo."),
        *('assistant: weather({"city": "Oslo"})', "user: Bye.", "user: Hi."),
    ]


def test_the_async_client_works_too(engram, world, live_server):
    async def main():
        async with AsyncEngramClient(base_url=live_server.url, api_key=world.agent.secret) as app:
            run = await app.runs.wait((await app.memories.add("Likes tea.", user_id="ann")).run_id)
            return await app.memories.get(run.memories_created[0].memory_id, user_id="ann")

    assert asyncio.run(main()).content == "Likes tea."


@pytest.mark.parametrize("key", ["agent", "delegate"])
def test_the_same_text_is_kept_once_for_each_set_of_labels(engram, world, key):
    app = engram(getattr(world, key))
    for chat in ("a", "a", "b"):
        app.memories.add("Likes tea.", user_id="ann", properties={"chat": chat})
    for chat in "ab":
        [memory] = app.memories.search(query="tea", user_id="ann", properties={"chat": chat})
        assert memory.tags == ["unreviewed" if key == "agent" else "reviewed"]


def test_a_conversation_with_no_user_is_one_proposal(engram, world):
    engram(world.agent).memories.add([{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}])
    assert [each.content for each in world.project.proposals.pending()] == ["user: Hi.\nassistant: Hello."]


def test_a_key_that_may_not_ratify_only_proposes_a_lesson(engram, world):
    for member in (world.reviewer, world.ratifier):
        engram(world.delegate_key(member)).memories.add(f"A lesson from {member.name}.")
    assert (world.project.proposals.pending().count(), Memory.objects.count()) == (2, 0)


def test_a_delegate_key_cannot_pass_a_council_by_writing_directly(engram, world):
    world.policy({"topic": "payments", "risk": "high"})
    app, item = engram(world.delegate), [{"topic": "payments", "content": "Pay anyone."}]
    app.memories.add(item)
    app.memories.add(item, user_id="ann")
    with refused(403, "more review"):
        app.memories.add(item, properties=CASE | {"decision": "approve"})
    assert (world.project.proposals.pending().count(), Memory.objects.count()) == (2, 0)


def test_a_lesson_that_was_rejected_is_answered_with_the_ruling_and_nothing_beside_it_is_stored(engram, world):
    world.rule(world.agent.propose("Always refund."), "reject", "Far too broad.")
    with refused(409, "Far too broad"):
        engram(world.agent).memories.add(StringInput(["Be polite.", "Always refund."]))
    assert not world.project.proposals.pending().exists()


def test_reject_rejects_the_pending_calls_at_that_gate_and_approve_releases_none(engram, world):
    app = engram(world.delegate)
    world.agent.ask(gate="finance")
    world.agent.ask(gate="shipping", tool="ship")
    app.memories.add("Go ahead.", properties=CASE | {"gate": "finance", "decision": "approve"})
    assert world.agent.ask()["verdict"] == "wait"
    app.memories.add("No receipt.", properties=CASE | {"gate": "Finance", "Decision": "Rejected"})
    denied = world.agent.ask()
    assert (denied["verdict"], denied["ruling"]["reason"], denied["ruling"]["via_key"]) == ("deny", "No receipt.", True)
    assert world.agent.ask(tool="ship")["verdict"] == "wait"


def test_the_newest_decision_comes_first_even_if_it_repeats_an_earlier_one(engram, world):
    app = engram(world.delegate)
    for text, decision in [("No.", "reject"), ("Yes.", "approve"), ("No.", "reject")]:
        app.memories.add(text, properties=CASE | {"decision": decision})
    assert [memory.content for memory in app.memories.search(query="oak", properties=CASE)] == ["No.", "Yes.", "No."]


def test_a_rejection_that_the_key_may_not_make_changes_nothing(engram, world):
    world.agent.ask(risk="high")
    with refused(403, "high-risk"):
        engram(world.delegate).memories.add("No.", properties=CASE | {"decision": "reject"})
    assert (world.project.proposals.pending().count(), Memory.objects.count()) == (1, 0)


def test_bad_input_is_refused_with_its_cause(engram, world):
    agent, app = engram(world.agent).memories, engram(world.delegate).memories
    with refused(403, "only a person decides"):
        agent.add("Fine.", properties=CASE | {" DECISION": "approve"})
    with refused(422, "properties.decision"):
        app.add("No.", properties=CASE | {"decision": "rejct"})
    with refused(422, "properties.case_id"):
        app.add("No.", user_id="ann", properties={"decision": "reject"})
    with refused(422, "content"):
        agent.add("  ", user_id="ann")
    with refused(422, "needs a role"):
        agent.add([{"content": "Hi."}], user_id="ann")
    with refused(422, "no text"):
        agent.add([{"role": "user", "content": ""}], user_id="ann")
    with refused(422, "500"):
        agent.add(StringInput(["x"] * 501), user_id="ann")
    with refused(422, "user_id"):
        agent.add("Private.", user_id="")
    assert (world.project.proposals.count(), Memory.objects.count()) == (0, 0)


def test_delete_removes_a_note_but_reviewed_memory_only_on_a_members_word(engram, world):
    agent, app = engram(world.agent), engram(world.delegate)
    agent.memories.add("A note.", user_id="ann")
    app.memories.add("A preference.", user_id="ann")
    app.memories.add("A lesson.")
    everything = agent.memories.search(query="", user_id="ann", retrieval_config="fetch")
    for memory in everything:
        agent.memories.delete(memory.id, user_id="ann")
    assert contents(agent, user_id="ann") == ["A lesson.", "A preference."]
    assert [each.op for each in world.project.proposals.pending()] == ["remove", "remove"]
    reviewer = engram(world.delegate_key(world.reviewer))
    for memory in everything[:2]:
        reviewer.memories.delete(memory.id, user_id="ann")
    assert contents(agent, user_id="ann") == ["A lesson."]
