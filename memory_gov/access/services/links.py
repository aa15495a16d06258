"""One-time links: to create the first admin, and to let a new member in."""

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.urls import reverse

from memory_gov.access.actors import Actor, require_admin
from memory_gov.access.models import Project, User
from memory_gov.access.services.members import needs_first_admin
from memory_gov.audit.chain import audited
from memory_gov.core.errors import Conflict

SETUP_SECONDS = 24 * 3600


# These tokens cover the account's password and last sign-in, so using one ends it.
class _InvitationTokens(PasswordResetTokenGenerator):
    key_salt = "memory_gov.invitation"


class _SignInTokens(PasswordResetTokenGenerator):
    key_salt = "memory_gov.sign_in"


invitation_tokens = _InvitationTokens()
sign_in_tokens = _SignInTokens()


def setup_path() -> str:
    return reverse("setup", args=[signing.dumps("setup", salt="memory_gov.setup")])


def is_setup_token(token: str) -> bool:
    try:
        signing.loads(token, salt="memory_gov.setup", max_age=SETUP_SECONDS)
    except signing.BadSignature:
        return False
    return needs_first_admin()


def may_be_invited(project: Project, user: User) -> bool:
    """The link gives its holder the account, so it is only for an unused one that no other project relies on."""
    unused = user.last_login is None and not user.has_usable_password() and not user.is_superuser
    return unused and not user.memberships.exclude(project=project).exists()


def invite(project: Project, user: User, *, by: Actor) -> str:
    """The path at which a new member chooses a password."""
    with audited(project, actor=by) as chain:
        require_admin(by, project)
        if not may_be_invited(project, user):
            raise Conflict(f"{user} already has an account, and signs in with it.")
        chain.record("member.invited", user, name=user.username)
    return reverse("welcome", args=[user.pk, invitation_tokens.make_token(user)])


def sign_in_path(user: User) -> str:
    """Signs its holder in without a password. Only the demo prints one."""
    return reverse("enter", args=[user.pk, sign_in_tokens.make_token(user)])
