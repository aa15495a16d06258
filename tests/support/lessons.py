"""Changing lessons as an agent and a ratifier would."""

from lessons.services import Words, add_note
from tests.support.world import ok


def propose_change(world, memory, content=None, **fields):
    """A modification, or without `content` a removal."""
    change = {"op": "modify", "content": content} if content else {"op": "remove"}
    return ok(world.agent.post("/proposals", change, memory_id=str(memory.pk), reason="It changed.", **fields), 201)


def revise(world, memory, content=None, **fields):
    world.rule(propose_change(world, memory, content, **fields))
    memory.refresh_from_db()


def read_brief(world, case):
    """As an agent at work in that case."""
    add_note(world.project, Words("Started."), case=case, by=world.agent.actor)
    world.agent.brief(case=case)


def believed(world):
    return {memory["content"] for memory in world.agent.brief()["memories"]}
