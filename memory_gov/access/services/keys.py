import secrets
from datetime import datetime, timedelta
from typing import Any

from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require, require_admin
from memory_gov.access.models import Agent, Key, Project, User
from memory_gov.access.scopes import enter_scope
from memory_gov.audit import hashing
from memory_gov.audit.chain import Recorder, audited
from memory_gov.audit.models import Event
from memory_gov.core.errors import Conflict, Forbidden, Invalid, NotFound
from memory_gov.core.text import clean_label

PREFIX_CHARS = 10
MOST_OVERLAP_HOURS = 30 * 24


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
        _require_delegable(project, member, may_ratify, by)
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


def rotate_key(key: Key, *, hours: int = 24, by: Actor) -> tuple[Key, str]:
    """A new key with the same rights and length of life. The old one works for `hours` more."""
    if not 0 <= hours <= MOST_OVERLAP_HOURS:
        raise Invalid(f"must be from 0 to {MOST_OVERLAP_HOURS}.", field="hours")
    with audited(key.project, actor=by) as chain:
        if key.member:
            _require_delegable(key.project, key.member, key.may_ratify, by)
        else:
            require_admin(by, key.project)
        key.refresh_from_db()
        if not key.is_live:
            raise Conflict(f"{key} no longer works. Make a new key instead.")
        # Its expiry is now the end of the overlap, which a second successor would inherit as its length of life.
        if key.pk in rotated_ids(key.project):
            raise Conflict(f"{key} has already been replaced. Rotate the newer key.")
        rights = {name: getattr(key, name) for name in ("name", "agent", "member", "may_ratify", "case", "end_user")}
        expires_at = key.expires_at and chain.now + (key.expires_at - key.created_at)
        new, secret = _issue(chain, key.project, expires_at=expires_at, **rights)
        last_moment = chain.now + timedelta(hours=hours)
        key.expires_at = min(key.expires_at or last_moment, last_moment)
        key.save(update_fields=["expires_at"])
        chain.record("key.rotated", key, prefix=key.prefix, successor=new.pk, expires_at=key.expires_at)
        if not hours:
            revoke_key(key, by=by)
    return new, secret


def rotated_ids(project: Project) -> set[int]:
    events = Event.objects.filter(chain=project.chain_id, verb="key.rotated")
    return set(map(int, events.values_list("object_id", flat=True)))


def key_with_prefix(prefix: str) -> Key:
    prefix = prefix.strip().lower()[:PREFIX_CHARS]
    found = list(Key.objects.live().filter(prefix=prefix)[:2])
    if not found:
        raise NotFound(f"No working key starts with {prefix}. Give its first {PREFIX_CHARS} characters.")
    if len(found) > 1:
        raise Conflict(f"Two keys start with {prefix}. Use the Keys page.")
    return found[0]


def _require_delegable(project: Project, member: User, may_ratify: bool, by: Actor) -> None:
    if not by.operator and (by.member != member or by.key):
        raise Forbidden("Members make delegate keys only for themselves.")
    require(Actor(member=member), permissions.RATIFY if may_ratify else permissions.RULE, project)


def _issue(chain: Recorder, project: Project, **fields: Any) -> tuple[Key, str]:
    secret = f"{'mga' if fields.get('agent') else 'mgd'}_{secrets.token_hex(32)}"
    key = Key.objects.create(project=project, prefix=secret[:PREFIX_CHARS], secret_hash=Key.hash_of(secret), **fields)
    chain.record(
        "key.created",
        key,
        prefix=key.prefix,
        digest=hashing.digest({"secret_hash": key.secret_hash}),
        agent=key.agent_id,
        member=key.member_id,
        may_ratify=key.may_ratify,
        user=key.end_user_id,
        expires_at=key.expires_at,
    )
    return key, secret
