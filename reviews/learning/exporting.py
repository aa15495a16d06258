"""The project's ratified lessons, as Markdown."""

from lessons.models import Kind, MemoryScope
from memory_gov.access.models import Project
from reviews.learning.rules.export import render_lessons


def lessons_as_markdown(project: Project, *, group: str | None = None, level: int = 1) -> str:
    """Invariants first, then lessons by topic. Oldest first within each, so that a new lesson is a one-line diff."""
    lessons = project.memories.in_force().filter(scope=MemoryScope.PROJECT, current__erased_at=None)
    if group is not None:
        lessons = lessons.filter(current__group=group)
    rows = list(
        lessons.order_by("created_at", "current__seq").values_list("kind", "current__topic", "current__content")
    )
    invariants = [content for kind, _, content in rows if kind == Kind.INVARIANT]
    others = [(topic, content) for kind, topic, content in rows if kind != Kind.INVARIANT]
    blocks = [
        render_lessons([("", content) for content in invariants], title="Invariants", level=level),
        render_lessons(others, level=level),
    ]
    return "\n".join(filter(None, blocks))
