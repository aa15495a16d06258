"""Filters of the event list. None of them scans the events to find its choices."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from memory_gov.access.models import Project, User
from memory_gov.admin.base import projects_of
from memory_gov.audit.models import Event
from memory_gov.audit.vocabulary import VERBS


def chosen_project(request: HttpRequest) -> Project | None:
    """Each project has a chain of its own, so the list shows one at a time."""
    projects = projects_of(request)
    slug = request.GET.get("project") or projects[0].slug
    return next((project for project in projects if project.slug == slug), None)


class ProjectFilter(admin.SimpleListFilter):
    title = parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.chosen = chosen_project(request)
        return [(project.slug, project.name) for project in projects_of(request)]

    def value(self) -> str:
        return self.chosen.slug if self.chosen else ""

    def choices(self, changelist: Any) -> Iterator[Any]:
        return iter(list(super().choices(changelist))[1:])  # Without "All".

    def queryset(self, request: HttpRequest, queryset: QuerySet[Event]) -> QuerySet[Event]:
        return queryset.filter(chain=self.chosen.chain_id) if self.chosen else queryset.none()


class FieldFilter(admin.SimpleListFilter):
    """A filter shown as a form field, because its values are too many to list as links."""

    template = "admin/field_filter.html"
    input_type = "text"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return []

    def has_output(self) -> bool:
        return True

    def choices(self, changelist: Any) -> Iterator[Any]:
        yield {"others": [(name, value) for name, value in changelist.params.items() if name != self.parameter_name]}

    def queryset(self, request: HttpRequest, queryset: QuerySet[Event]) -> QuerySet[Event]:
        value = (self.value() or "").strip()
        return self.narrow(request, queryset, value) if value else queryset

    def narrow(self, request: HttpRequest, queryset: QuerySet[Event], value: str) -> QuerySet[Event]:
        return queryset.filter(**{str(self.parameter_name): value})


class ActorFilter(FieldFilter):
    title = parameter_name = "actor"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if (project := chosen_project(request)) is None:
            return []
        ever_members = Event.objects.filter(chain=project.chain_id, verb="member.granted").values_list(
            "object_id", flat=True
        )
        people = User.objects.filter(pk__in=list(ever_members)).order_by("username")
        return [
            *((f"member:{user.pk}", user.username) for user in people),
            *((f"agent:{agent.pk}", f"{agent.name} (agent)") for agent in project.agents.all()),
            ("shell", "the command line"),
            ("system", "the server"),
        ]


class VerbFilter(FieldFilter):
    title = parameter_name = "verb"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(verb, verb) for verb in sorted(VERBS)]


class CaseFilter(FieldFilter):
    title, parameter_name = "case key", "case"

    def narrow(self, request: HttpRequest, queryset: QuerySet[Event], value: str) -> QuerySet[Event]:
        project = chosen_project(request)
        case = project.cases.filter(key_hash=project.fingerprint("case", value)).first() if project else None
        return queryset.filter(case_id=case.pk) if case else queryset.none()


class FromFilter(FieldFilter):
    title, parameter_name, input_type = "first day (UTC)", "from", "date"
    lookup, time_of_day = "at__gte", time.min

    def narrow(self, request: HttpRequest, queryset: QuerySet[Event], value: str) -> QuerySet[Event]:
        try:
            return queryset.filter(**{self.lookup: datetime.combine(date.fromisoformat(value), self.time_of_day, UTC)})
        except ValueError:
            messages.error(request, f"“{value}” is not a date such as 2030-01-31.")
            return queryset.none()


class ToFilter(FromFilter):
    title, parameter_name = "last day (UTC)", "to"
    lookup, time_of_day = "at__lte", time.max
