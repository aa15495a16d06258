"""Items whose topic makes them part of an episode."""

from collections.abc import Iterable

from memory_gov.core.text import fold
from memory_gov.engram.inputs import Item
from reviews.learning.models import Part


def part_of(item: Item) -> str | None:
    topic = fold(item.topic)
    return topic if topic in Part.values else None


def gather(items: Iterable[Item]) -> list[dict[str, str]]:
    """The parts, task by task. A second goal starts the next task; further actions or feedback add to the same."""
    tasks: list[dict[str, str]] = []
    for item in items:
        if part := part_of(item):
            if not tasks or (part == Part.GOAL and part in tasks[-1]):
                tasks.append({})
            tasks[-1][part] = "\n".join(filter(None, [tasks[-1].get(part), item.content]))
    return tasks
