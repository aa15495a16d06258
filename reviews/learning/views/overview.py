from django.http import HttpResponse
from django.shortcuts import render

from memory_gov.access.pages import PageRequest, project_page
from reviews.learning.models import Draft, Episode
from reviews.learning.services.corrections import offers


@project_page()
def overview(request: PageRequest) -> HttpResponse:
    project = request.project
    context = {
        "episodes": project.episodes.filter(state=Episode.State.OPEN, erased_at=None).count(),
        "drafts": Draft.objects.filter(work__project=project, state=Draft.State.OPEN, erased_at=None).count(),
        "offers": len(offers(project)),
        "rules": project.proposals.pending().filter(batch__isnull=False).count(),
    }
    return render(request, "learning/overview.html", context)
