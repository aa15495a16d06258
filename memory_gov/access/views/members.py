from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from memory_gov.access import mail
from memory_gov.access.forms import GRANTS, GrantsForm, MemberForm, RoleForm, RolesForm
from memory_gov.access.models import User
from memory_gov.access.pages import PageRequest, project_page, refusals_as_messages, refusals_on, status_of
from memory_gov.access.permissions import MANAGE
from memory_gov.access.services import links, members, roles
from memory_gov.core.errors import Invalid
from memory_gov.core.links import absolute_url


@never_cache
@project_page(MANAGE)
def member_list(request: PageRequest) -> HttpResponse:
    form = MemberForm(request.project, request.POST or None, initial={"roles": ["reviewer"]})
    if form.is_valid():
        with refusals_on(form):
            user = members.add_member(request.project, **form.cleaned_data, by=request.actor)
            if links.may_be_invited(request.project, user):
                return _invitation(request, user)
            messages.success(request, f"{user} already had an account, and is now a member.")
            return redirect("members", request.project.slug)
    held: dict[User, list[str]] = {}
    for membership in request.project.memberships.select_related("user", "role").order_by("user__username"):
        held.setdefault(membership.user, []).append(membership.role.name)
    context = {"form": form, "held": held, "roles": request.project.roles.all()}
    return render(request, "access/members.html", context, status=status_of(form))


@require_POST
@project_page(MANAGE)
def change_roles(request: PageRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(members.members_of(request.project), pk=user_id)
    form = RolesForm(request.project, request.POST)
    with refusals_as_messages(request):
        if not form.is_valid():
            raise Invalid("One of those roles no longer exists.")
        wanted = [] if "remove" in request.POST else form.cleaned_data["roles"]
        members.set_roles(request.project, user, roles=wanted, by=request.actor)
        messages.success(request, f"{user} is now {', '.join(wanted)}." if wanted else f"{user} has left the project.")
    return (
        redirect("members", request.project.slug)
        if request.user.has_perm(MANAGE, request.project)
        else redirect("home")
    )


@never_cache
@require_POST
@project_page(MANAGE)
def invite(request: PageRequest, user_id: int) -> HttpResponse:
    return _invitation(request, get_object_or_404(members.members_of(request.project), pk=user_id))


@project_page(MANAGE)
def role_list(request: PageRequest) -> HttpResponse:
    form = RoleForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            role = roles.create_role(request.project, **form.cleaned_data, by=request.actor)
            messages.success(request, f"Added the role {role}. Give it to members on the Members page.")
            return redirect("roles", request.project.slug)
    found = request.project.roles.prefetch_related("permissions").annotate(holders=Count("memberships")).order_by("pk")
    return render(
        request, "access/roles.html", {"form": form, "roles": found, "grants": GRANTS}, status=status_of(form)
    )


@require_POST
@project_page(MANAGE)
def change_role(request: PageRequest, role_id: int) -> HttpResponse:
    role = get_object_or_404(request.project.roles, pk=role_id)
    form = GrantsForm(request.POST)
    with refusals_as_messages(request):
        if "delete" in request.POST:
            roles.delete_role(role, by=request.actor)
            messages.success(request, f"Deleted the role {role}.")
        elif form.is_valid():
            roles.change_role(role, grants=form.cleaned_data["grants"], by=request.actor)
            messages.success(request, f"Saved the role {role}.")
        else:
            raise Invalid("That is not a permission.")
    return redirect("roles", request.project.slug)


def _invitation(request: PageRequest, user: User) -> HttpResponse:
    link = absolute_url(links.invite(request.project, user, by=request.actor), request)
    context = {"link": link, "project": request.project, "provider": user.email and settings.OIDC_NAME}
    mailed = mail.send_link(user, "You have been invited to memory-gov", "invitation", admin=request.user, **context)
    failed = bool(user.email) and mail.can_send() and not mailed
    return render(request, "access/invitation.html", {"member": user, "mailed": mailed, "failed": failed, **context})
