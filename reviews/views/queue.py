"""The queue, beside the open proposal. One template serves the page and its fragments."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import push_url

from memory_gov.access.pages import PageRequest, project_page, refusals_on, status_of
from memory_gov.access.permissions import RATIFY, RULE
from memory_gov.core.paging import paginate
from reviews.models import Proposal
from reviews.services import ending
from reviews.services.lifecycle import find_proposal
from reviews.services.voting import cast_vote
from reviews.views.filters import QueueFilter
from reviews.views.proposal_context import proposal_context
from reviews.views.ruling_form import ReasonForm, RulingForm


@never_cache
@project_page()
def queue(request: PageRequest) -> HttpResponse:
    return desk(request, None)


@never_cache
@project_page()
def proposal(request: PageRequest, proposal_id: UUID) -> HttpResponse:
    found = find_proposal(request.project, proposal_id, by=request.actor)
    ending.expire(found)
    return desk(request, found)


@require_POST
@project_page(RULE)
def vote(request: PageRequest, proposal_id: UUID) -> HttpResponse:
    found = find_proposal(request.project, proposal_id, by=request.actor)
    form = RulingForm(found, request.POST, may_ratify=RATIFY in request.held)
    if form.is_valid():
        with refusals_on(form):
            cast = cast_vote(found, form.ballot(), by=request.actor)
            outcome = (
                "Your vote is in, and it needs another" if found.is_pending else cast.get_outcome_display().capitalize()
            )
            messages.success(request, f"{outcome}: {found.title}")
            following = QueueFilter(request.GET, request.project).proposals.pending().filter(seq__gt=found.seq)
            return _go_to(request, following.first())
    return desk(request, find_proposal(request.project, proposal_id, by=request.actor), form=form)


@require_POST
@project_page(RULE)
def revoke(request: PageRequest, proposal_id: UUID) -> HttpResponse:
    found = find_proposal(request.project, proposal_id, by=request.actor)
    form = ReasonForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            ending.revoke(found, reason=form.cleaned_data["reason"], by=request.actor)
            messages.success(request, f"Revoked: {found.title}")
            return _go_to(request, found)
    return desk(request, find_proposal(request.project, proposal_id, by=request.actor), form=form)


def desk(request: PageRequest, chosen: Proposal | None, *, form: BaseForm | None = None) -> HttpResponse:
    """Without a chosen proposal the first one is open, though a phone then shows only the list."""
    fragment = request.htmx.target if request.htmx and not request.htmx.history_restore_request else None
    context: dict[str, Any] = {"chosen": chosen is not None}
    if fragment != "detail":
        filters = QueueFilter(request.GET, request.project)
        rows = filters.proposals.select_related("agent", "member", "case", "correction")
        page = paginate(request, rows.defer("evidence_json", "context_json", "schema_json"))
        context |= {"filters": filters, "page": page}
        chosen = chosen or (page.rows[0] if page.rows else None)
    if chosen:
        blank = RulingForm(chosen, may_ratify=RATIFY in request.held) if chosen.is_pending else ReasonForm()
        context |= proposal_context(request, chosen) | {"form": form or blank}
    template = "reviews/queue.html" + (f"#{fragment}" if fragment in ("desk", "detail") else "")
    return render(request, template, context, status=status_of(form))


def _go_to(request: PageRequest, following: Proposal | None) -> HttpResponse:
    url = following.get_absolute_url() if following else reverse("queue", args=[request.project.slug])
    url += f"?{request.GET.urlencode()}" if request.GET else ""
    return push_url(desk(request, following), url) if request.htmx else redirect(url)
