"""Who holds which role, and what each role may do, against the events that granted them."""

from collections.abc import Iterator

from django.db.models import Q

from memory_gov.access.models import Membership, Project, Role
from memory_gov.access.permissions import BUILT_IN_ROLES
from memory_gov.audit.models import Event
from memory_gov.ops.verify.faults import Fault

VERBS = ("project.created", "role.created", "role.changed", "role.deleted", "member.granted", "member.revoked")


def changed_rights(project: Project) -> Iterator[Fault]:
    roles: dict[str, tuple[set[str], Event]] = {}
    widened: dict[str, Event] = {}
    held: dict[tuple[str, str], Event] = {}
    for event in sorted(Event.objects.filter(chain=project.chain_id, verb__in=VERBS), key=lambda event: event.seq):
        data = event.details
        if event.verb == "project.created":
            roles = {name: (set(grants), event) for name, grants in BUILT_IN_ROLES.items()}
        elif event.verb == "role.deleted":
            roles.pop(data["name"], None)
        elif event.verb == "member.granted":
            held[event.object_id, data["role"]] = event
        elif event.verb == "member.revoked":
            held.pop((event.object_id, data["role"]), None)
        else:
            if data["name"] not in roles or set(data["grants"]) - roles[data["name"]][0]:
                widened[data["name"]] = event
            roles[data["name"]] = set(data["grants"]), event
    yield from _compare_roles(project, roles, widened)
    yield from _compare_memberships(project, held)


def _compare_roles(
    project: Project, roles: dict[str, tuple[set[str], Event]], widened: dict[str, Event]
) -> Iterator[Fault]:
    for role in Role.objects.filter(project=project).prefetch_related("permissions"):
        what = f"the role {role.name}"
        if role.name not in roles:
            yield Fault.unrecorded(what)
            continue
        grants, event = roles.pop(role.name)
        if role.grants != grants:
            yield Fault.differs(event, what, "rights", sorted(grants), sorted(role.grants))
        if (widening := widened.get(role.name)) and role.widened_at != widening.at:
            yield Fault.differs(widening, what, "widened_at", widening.at, role.widened_at)
    for name, (_, event) in roles.items():
        yield Fault.at(event, f"leaves a role {name}, which is no longer in the database")


def _compare_memberships(project: Project, held: dict[tuple[str, str], Event]) -> Iterator[Fault]:
    rows = Membership.objects.filter(Q(project=project) | Q(role__project=project)).select_related("user", "role")
    for row in rows:
        what = f"the membership of {row}"
        event = held.pop((str(row.user_id), row.role.name), None)
        if event is None or row.project_id != row.role.project_id:
            yield Fault.unrecorded(what)
        elif row.granted_at < event.at:  # A council counts only roles that are older than the proposal.
            yield Fault.differs(event, what, "granted_at", event.at, row.granted_at)
    for (_, role), event in held.items():
        yield Fault.at(event, f"gave {event.details['name']} the role {role}, which the database no longer has")
