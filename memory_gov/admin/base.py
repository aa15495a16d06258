from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from memory_gov.access.models import Project, User

MOST_COUNTED = 1_000


class BoundedPaginator(Paginator):
    """Counts only a little past the page in view: counting a million events would cost more than showing them."""

    reach = MOST_COUNTED

    @cached_property
    def count(self) -> int:
        return self.object_list.values("pk")[: self.reach].count()  # type: ignore[attr-defined]


def projects_of(request: HttpRequest) -> list[Project]:
    if not hasattr(request, "_readable_projects"):
        request._readable_projects = list(request.user.projects()) if isinstance(request.user, User) else []  # type: ignore[attr-defined]
    return request._readable_projects  # type: ignore[attr-defined]


class ReadOnlyAdmin(admin.ModelAdmin):
    project_path = "project"
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()
    list_per_page = 50
    list_max_show_all = 0

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{f"{self.project_path}__in": projects_of(request)})

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet[Any], per_page: int, *args: Any, **kwargs: Any
    ) -> Paginator:
        paginator, page = BoundedPaginator(queryset, per_page), request.GET.get("p", "")
        paginator.reach += per_page * (int(page) - 1) if page.isascii() and page.isdigit() and len(page) < 8 else 0
        return paginator

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # The admin would otherwise filter on any column named in the URL, which can spell out a hidden one.
        return lookup in {getattr(each, "parameter_name", None) for each in self.list_filter}

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [field.name for field in self.opts.fields if not field.editable]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(projects_of(request))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(projects_of(request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
