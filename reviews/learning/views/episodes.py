from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from memory_gov.access.pages import PageRequest, project_page, refusals_on, status_of
from memory_gov.core.paging import paginate
from reviews.learning.forms import PromotionForm
from reviews.learning.models import Episode, Part
from reviews.learning.services.drafting import promote


@project_page()
def episode_list(request: PageRequest) -> HttpResponse:
    episodes = request.project.episodes.select_related("case", "end_user", "proposal").prefetch_related("parts")
    state = request.GET.get("state", "")
    if state in Episode.State.values:
        episodes = episodes.filter(state=state)
    context = {
        "page": paginate(request, episodes.order_by("-updated_at", "pk")),
        "state": state,
        "states": Episode.State.choices,
        "model": settings.WRITER_MODEL,
    }
    return render(request, "learning/episodes.html", context)


@project_page()
def episode_detail(request: PageRequest, episode_id: UUID) -> HttpResponse:
    episode = get_object_or_404(request.project.episodes.prefetch_related("parts__key"), pk=episode_id)
    draft = episode.proposal.final_content if episode.proposal else ""
    form = PromotionForm(request.POST if request.method == "POST" else None, initial={"content": draft})
    if form.is_valid():
        with refusals_on(form):
            promote(episode, form.cleaned_data["content"], by=request.actor)
            messages.success(request, "Proposed for the whole project.")
            return redirect(episode)
    context = {
        "episode": episode,
        "parts": [(part.label, episode.by_part.get(part)) for part in Part],
        "expires_at": episode.updated_at + timedelta(days=settings.EPISODE_DAYS),
        "form": form,
    }
    return render(request, "learning/episode.html", context, status=status_of(form))
