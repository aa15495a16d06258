from django.contrib.auth.models import Permission
from django.core.exceptions import ValidationError
from django.core.validators import validate_slug
from django.db import IntegrityError
from django.db.models import QuerySet

from memory_gov.access import permissions
from memory_gov.access.actors import SHELL, Actor
from memory_gov.access.models import Membership, Project, Role
from memory_gov.audit.chain import audited
from memory_gov.audit.models import Chain
from memory_gov.core.errors import Conflict, Forbidden, Invalid
from memory_gov.core.transactions import writing

DEFAULT_SLUG = "default"
DEMO_SLUG = "demo"


def may_create_projects(by: Actor) -> bool:
    return bool(by.operator or (by.member and not by.key and by.member.projects(permissions.MANAGE).exists()))


def create_project(*, slug: str, name: str = "", by: Actor) -> Project:
    """Make a project with the built-in roles. A member who makes one becomes its admin."""
    if not may_create_projects(by):
        raise Forbidden("Only an admin can create a project.")
    slug = _clean_slug(slug)
    with writing():
        try:
            project = Project.objects.create(
                slug=slug, name=name or slug.replace("-", " ").capitalize(), chain=Chain.objects.create()
            )
        except IntegrityError:
            raise Conflict(f"there is already a project at {slug}.", field="slug") from None
        with audited(project, actor=by) as chain:
            for role_name, granted in permissions.BUILT_IN_ROLES.items():
                Role.objects.create(project=project, name=role_name).permissions.set(permission_rows(granted))
            chain.record("project.created", project, slug=slug)
            if by.member:
                role = project.roles.get(name="admin")
                Membership.objects.create(project=project, user=by.member, role=role)
                chain.record("member.granted", by.member, name=by.name, role=role.name)
    return project


def project_for_command(slug: str) -> Project:
    """The project that a command names, made on first use."""
    return Project.objects.filter(slug=_clean_slug(slug)).first() or create_project(slug=slug, by=SHELL)


def permission_rows(names: list[str] | set[str]) -> QuerySet[Permission]:
    return Permission.objects.filter(content_type__app_label="access", codename__in=map(permissions.codename, names))


def _clean_slug(slug: str) -> str:
    slug = slug.strip().lower()
    try:
        validate_slug(slug)
    except ValidationError:
        raise Invalid("may hold only letters, digits, hyphens and underscores.", field="slug") from None
    if len(slug) > 50:
        raise Invalid("is longer than 50 characters.", field="slug")
    return slug
