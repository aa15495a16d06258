"""What every page inside a project shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django_htmx.middleware import HtmxDetails

from memory_gov.access import permissions
from memory_gov.access.actors import Actor
from memory_gov.access.models import Project, User
from memory_gov.core.errors import Forbidden, NotFound, Refusal

View = Callable[..., HttpResponse]


class PageRequest(HttpRequest):
    user: User
    actor: Actor
    project: Project
    held: set[str]
    htmx: HtmxDetails


def project_page(permission: str = permissions.READ) -> Callable[[View], View]:
    """Turn the URL's `slug` into `request.project`. To an outsider the project does not exist."""

    def decorate(view: View) -> View:
        @wraps(view)
        def page(request: PageRequest, slug: str, **arguments: Any) -> HttpResponse:
            project = Project.objects.filter(slug=slug).first()
            held = request.user.permissions_in(project) if project else set()
            if project is None or permissions.READ not in held:
                raise NotFound("There is no such project, or you are not a member of it.")
            request.project, request.held, request.actor = project, held, Actor(member=request.user)
            if permission not in held:
                raise Forbidden(f"You have no role that may {permissions.DESCRIPTIONS[permission]}.")
            return view(request, **arguments)

        return login_required(page)

    return decorate


def project_context(request: HttpRequest) -> dict[str, Any]:
    """Gives templates `project`, `can.rule`, `can.ratify`, `can.manage` and the member's `projects`."""
    held = getattr(request, "held", ())
    user = getattr(request, "user", None)
    rights = {"rule": permissions.RULE, "ratify": permissions.RATIFY, "manage": permissions.MANAGE}
    return {
        "project": getattr(request, "project", None),
        "can": {name: permission in held for name, permission in rights.items()},
        "projects": user.projects() if isinstance(user, User) else (),
    }


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal as the form's error, so that what was typed stays on the page."""
    try:
        yield
    except Refusal as refusal:
        on_field = refusal.field in form.fields
        form.add_error(refusal.field if on_field else None, refusal.sentence if on_field else str(refusal))
        form.status = refusal.status  # type: ignore[attr-defined]


def status_of(*forms: BaseForm | None) -> int:
    """The status for a page that shows these forms."""
    return next((getattr(form, "status", 422) for form in forms if form and form.is_bound and form.errors), 200)


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """For buttons with nothing typed: say on the next page why it did not work."""
    try:
        yield
    except (Forbidden, NotFound):
        raise
    except Refusal as refusal:
        messages.error(request, str(refusal))
