import secrets
from datetime import datetime
from typing import Any

from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require, require_admin
from memory_gov.access.models import Agent, Key, Project, User
from memory_gov.access.scopes import enter_scope
from memory_gov.audit.chain import Recorder, audited
from memory_gov.core.errors import Forbidden
from memory_gov.core.text import clean_label


def create_agent_key(
    project: Project,
    *,
    name: str,
    case: str | None = None,
    user_id: str | None = None,
    expires_at: datetime | None = None,
    by: Actor,
) -> tuple[Key, str]:
    """A key for the named agent, which is made if it is new. The secret is returned here and never again."""
    name = clean_label(name, field="name", required=True)
    with audited(project, actor=by) as chain:
        require_admin(by, project)
        agent, is_new = Agent.objects.get_or_create(project=project, name=name)
        if is_new:
            chain.record("agent.created", agent, name=name)
        scope = enter_scope(chain, project, by=by, case=case, user_id=user_id)
        return _issue(
            chain, project, name=name, agent=agent, case=scope.case, end_user=scope.user, expires_at=expires_at
        )


def create_delegate_key(
    project: Project,
    *,
    name: str,
    member: User,
    may_ratify: bool = False,
    expires_at: datetime | None = None,
    by: Actor,
) -> tuple[Key, str]:
    """A key that rules as `member`. Not even an admin can make one in another member's name."""
    name = clean_label(name, field="name", required=True)
    with audited(project, actor=by) as chain:
        if not by.operator and (by.member != member or by.key):
            raise Forbidden("Members make delegate keys only for themselves.")
        require(Actor(member=member), permissions.RATIFY if may_ratify else permissions.RULE, project)
        return _issue(chain, project, name=name, member=member, may_ratify=may_ratify, expires_at=expires_at)


def revoke_key(key: Key, *, by: Actor) -> None:
    with audited(key.project, actor=by) as chain:
        if by.member is None or by.member != key.member:
            require_admin(by, key.project)
        key.refresh_from_db()
        if key.revoked_at is None:
            key.revoked_at = chain.now
            key.save(update_fields=["revoked_at"])
            chain.record("key.revoked", key, prefix=key.prefix)


def _issue(chain: Recorder, project: Project, **fields: Any) -> tuple[Key, str]:
    secret = f"{'mga' if fields.get('agent') else 'mgd'}_{secrets.token_hex(32)}"
    key = Key.objects.create(project=project, prefix=secret[:10], secret_hash=Key.hash_of(secret), **fields)
    chain.record(
        "key.created",
        key,
        prefix=key.prefix,
        agent=key.agent_id,
        member=key.member_id,
        may_ratify=key.may_ratify,
        user=key.end_user_id,
        expires_at=key.expires_at,
    )
    return key, secret
