"""Turning a lesson's review date into an audit event, which channels then follow like any other."""

from django.utils import timezone

from lessons.models import Memory, MemoryScope
from memory_gov.access.actors import SYSTEM
from memory_gov.access.models import Project
from memory_gov.audit.chain import audited
from memory_gov.audit.models import Event

DUE = "memory.review_due"


def note_lessons_due() -> None:
    """Once for each lesson and date."""
    for project in Project.objects.all():
        if _unnoted(project):
            with audited(project, actor=SYSTEM) as chain:
                for lesson in _unnoted(project):
                    chain.record(DUE, lesson, day=str(lesson.review_by))


def _unnoted(project: Project) -> list[Memory]:
    lessons = project.memories.in_force().filter(scope=MemoryScope.PROJECT, review_by__lte=timezone.localdate())
    if not (due := list(lessons)):
        return []
    noted = {(each.object_id, each.details["day"]) for each in Event.objects.filter(chain=project.chain_id, verb=DUE)}
    return [lesson for lesson in due if (str(lesson.pk), str(lesson.review_by)) not in noted]
