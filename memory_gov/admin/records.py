"""The objects that events point at."""

from typing import Any

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from lessons.models import Memory, MemoryVersion
from memory_gov.access.models import Agent, Case, EndUser, Key, Membership, Project, Role, User
from memory_gov.admin.base import ReadOnlyAdmin, projects_of
from reviews.models import Constraint, PolicyVersion, Proposal, Report, StandingApproval, Vote

# model -> (the path to its project, the columns of its list)
BROWSED: dict[type[Model], tuple[str, list[str]]] = {
    Agent: ("project", ["name", "project", "created_at"]),
    Case: ("project", ["__str__", "project", "created_at", "closed_at"]),
    Constraint: ("project", ["tool", "case", "reach", "created_at", "lifted_at"]),
    EndUser: ("project", ["__str__", "project", "created_at"]),
    Key: ("project", ["__str__", "project", "created_at", "revoked_at"]),
    Membership: ("project", ["user", "role", "project", "granted_at"]),
    Memory: ("project", ["__str__", "scope", "project", "created_at", "removed_at"]),
    MemoryVersion: ("project", ["memory", "number", "trust", "created_at"]),
    PolicyVersion: ("project", ["number", "project", "created_at"]),
    Proposal: ("project", ["id", "op", "tool", "status", "risk", "created_at"]),
    Report: ("proposal__project", ["__str__", "at"]),
    Role: ("project", ["name", "project"]),
    StandingApproval: ("project", ["id", "project", "expires_at", "ended_at"]),
    Vote: ("proposal__project", ["id", "member", "outcome", "role", "at"]),
}

for model, (path, columns) in BROWSED.items():
    order = ["-seq"] if hasattr(model, "seq") else ["-pk"]
    admin.site.register(model, ReadOnlyAdmin, project_path=path, list_display=columns, ordering=order)


@admin.register(Project)
class ProjectAdmin(ReadOnlyAdmin):
    fields = ["name", "slug", "created_at", "stopped_at"]
    list_display = ["name", "slug", "created_at", "stopped_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return Project.objects.filter(pk__in=[project.pk for project in projects_of(request)])


@admin.register(User)
class MemberAdmin(ReadOnlyAdmin):
    fields = ["username", "is_active", "last_login"]
    list_display = ["username", "is_active", "last_login"]
    ordering = ["username"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return User.objects.filter(pk__in=Membership.objects.filter(project__in=projects_of(request)).values("user"))
