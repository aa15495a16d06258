from typing import cast
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from lessons.models import Memory
from memory_gov.access.models import Case, EndUser
from memory_gov.access.pages import PageRequest, project_page, refusals_on, status_of
from memory_gov.access.permissions import MANAGE
from memory_gov.ops.erasure import erasing, residue
from memory_gov.ops.erasure.extents import Subject
from memory_gov.ops.forms import ConfirmationForm

MODELS: dict[str, type[Subject]] = {"user": EndUser, "case": Case, "memory": Memory}


@never_cache
@project_page(MANAGE)
def confirm(request: PageRequest, kind: str, pk: int | UUID) -> HttpResponse:
    project = request.project
    subject = cast(Subject, get_object_or_404(MODELS[kind], project=project, pk=pk))
    form = ConfirmationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            erasing.erase(subject, by=request.actor)
            if residue.clear():
                messages.success(request, "Erased.")
            else:
                messages.warning(request, "Erased. The database file is busy, and is cleared as soon as it is free.")
            return redirect("records", project.slug)
    context = {"kind": kind, "subject": subject, "effects": erasing.preview(subject, by=request.actor), "form": form}
    return render(request, "ops/erase.html", context, status=status_of(form))
