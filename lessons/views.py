from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from lessons.models import MemoryScope
from memory_gov.access.pages import PageRequest, project_page
from memory_gov.core.paging import paginate


@project_page()
def lesson_list(request: PageRequest) -> HttpResponse:
    lessons = request.project.memories.filter(scope=MemoryScope.PROJECT).select_related("current__member")
    removed = request.GET.get("show") == "removed"
    lessons = lessons.filter(removed_at__isnull=not removed).order_by("kind", "-created_at")
    return render(request, "lessons/lessons.html", {"page": paginate(request, lessons), "removed": removed})


@project_page()
def memory_list(request: PageRequest) -> HttpResponse:
    scope = request.GET.get("scope")
    scope = scope if scope in (MemoryScope.CASE, MemoryScope.MEMBER) else MemoryScope.USER
    memories = request.project.memories.in_force().filter(scope=scope).order_by("-created_at")
    page = paginate(request, memories.select_related("current__member", "current__agent", "case", "end_user", "member"))
    return render(request, "lessons/memories.html", {"page": page, "scope": scope})


@project_page()
def memory_detail(request: PageRequest, memory_id: str) -> HttpResponse:
    memory = get_object_or_404(
        request.project.memories.select_related("current", "case", "end_user", "member"), pk=memory_id
    )
    versions = list(memory.versions.select_related("member", "agent").order_by("-number"))
    context = {"memory": memory, "history": list(zip(versions, [*versions[1:], None], strict=True))}
    return render(request, "lessons/memory.html", context)
