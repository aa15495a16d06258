from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html

from memory_gov.access.models import Case
from memory_gov.admin import filters
from memory_gov.admin.base import ReadOnlyAdmin, projects_of
from memory_gov.audit.models import Event
from memory_gov.core.markup import readable


class EventList(ChangeList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Event]) -> list[Any]:
        return ["-seq"]  # The list holds one chain, so this is total, and every index ends in it.


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin):
    list_display = ["seq", "at", "who", "what", "verb", "subject", "case"]
    list_filter = [
        filters.ProjectFilter,
        filters.ActorFilter,
        filters.VerbFilter,
        filters.CaseFilter,
        filters.FromFilter,
        filters.ToFilter,
    ]
    fields = ["seq", "at", "who", "what", "verb", "subject", "case", "particulars", "previous_hash", "hash"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return EventList

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        project = filters.chosen_project(request) if request.path.endswith("/event/") else None
        chains = [each.chain_id for each in ([project] if project else projects_of(request))]
        case_key = Subquery(Case.objects.filter(pk=OuterRef("case_id")).values("key"))
        return Event.objects.filter(chain__in=chains).annotate(case_key=case_key)

    @admin.display(description="actor")
    def who(self, event: Event) -> str:
        return f"{event.actor_name} (via key)" if event.via_key_id else event.actor_name

    @admin.display(description="what happened")
    def what(self, event: Event) -> str:
        return event.sentence

    @admin.display(description="object")
    def subject(self, event: Event) -> str:
        return _link(event.object_type, event.object_id, f"{event.object_type.partition('.')[2]} {event.object_id[:8]}")

    @admin.display(description="case")
    def case(self, event: Any) -> str:
        return _link("access.case", event.case_id, event.case_key or "(erased case)") if event.case_id else ""

    @admin.display(description="details")
    def particulars(self, event: Event) -> str:
        return readable(event.details)


def _link(model: str, pk: object, label: str) -> str:
    try:
        return format_html('<a href="{}">{}</a>', reverse(f"admin:{model.replace('.', '_')}_change", args=[pk]), label)
    except NoReverseMatch:
        return label
