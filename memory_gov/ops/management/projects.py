"""Naming a project in a command that only looks at it, or erases from it: a misspelt slug must not make one."""

from memory_gov.access.models import Project
from memory_gov.core.errors import NotFound


def existing_project(slug: str) -> Project:
    if project := Project.objects.filter(slug=slug.strip().lower()).first():
        return project
    known = ", ".join(Project.objects.values_list("slug", flat=True)[:20]) or "none"
    raise NotFound(f"There is no project {slug}. Name one with --project; this database has: {known}.")


def chosen_projects(slug: str | None) -> list[Project]:
    return [existing_project(slug)] if slug else list(Project.objects.all())
