from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memory_gov.access.actors import Actor
from memory_gov.access.forms import ProjectForm
from memory_gov.access.pages import PageRequest, project_page, refusals_on, status_of
from memory_gov.access.services import projects


@login_required
def home(request: PageRequest) -> HttpResponse:
    return redirect(request.user.projects().first() or "projects")


@project_page()
def project_home(request: PageRequest) -> HttpResponse:
    return redirect(request.project)


@login_required
def project_list(request: PageRequest) -> HttpResponse:
    actor = Actor(member=request.user)
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect("members", projects.create_project(**form.cleaned_data, by=actor).slug)
    context = {"form": form, "may_create": projects.may_create_projects(actor)}
    return render(request, "access/projects.html", context, status=status_of(form))
