"""Everything about a call that can be known before its case's id is, in one statement."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Exists, FilteredRelation, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory_gov.access.models import Agent, Case, EndUser, Key
from memory_gov.access.scopes import Naming
from memory_gov.core.prepared import prepared
from memory_gov.core.rows import restored
from memory_gov.core.statements import Reading, together
from reviews.models import Constraint, StandingApproval
from reviews.policy.current import documents_in_force, policy_from
from reviews.policy.rules import Policy

_KEY = ("id", "revoked_at", "expires_at")
_CASE = tuple(field.attname for field in Case._meta.concrete_fields)
_USER = tuple(field.attname for field in EndUser._meta.concrete_fields)


class Situation(NamedTuple):
    """True for as long as the project's chain stands at `head`."""

    head: int
    policy: Policy
    stopped: bool
    meets_constraints: bool  # Most calls meet none, and are spared the large statement that reads them.
    key: Key | None
    case: Case | None
    user: EndUser | None
    has_standing_approvals: bool = True  # Of any tool, and perhaps run out.


def situation_of(
    agent: Agent,
    key: Key | None = None,
    naming: Naming | None = None,
    along: Sequence[Reading[Any] | None] = (),
) -> Situation:
    """`along` is read just after, in the same round trip."""
    case_hash, user_hash = (naming.case_hash, naming.user_hash) if naming else (None, None)
    key_id, user_pk = (key.id, key.end_user_id) if key else (None, None)
    reading = _situations.later(agent.id, key_id, case_hash, user_hash, user_pk)
    together(reading, *along)
    (row,) = reading.rows
    head, document, agent_stopped, project_stopped, constrained, has_standing, *rest = row
    case_at, user_at = len(_KEY), len(_KEY) + len(_CASE)
    return Situation(
        head,
        policy_from(document),
        bool(agent_stopped or project_stopped),
        constrained,
        _row(Key, _KEY, rest[:case_at]),
        _row(Case, _CASE, rest[case_at:user_at]),
        _row(EndUser, _USER, rest[user_at:]),
        has_standing,
    )


def _row(model: Any, names: tuple[str, ...], values: list[Any]) -> Any:
    return restored(model, names, values) if values[names.index("id")] is not None else None


@prepared
def _situations(
    agent_id: int,
    key_id: int | None,
    case_hash: str | None,
    user_hash: str | None,
    bound_user_pk: int | None,
) -> QuerySet[Any, tuple[Any, ...]]:
    agent = Agent.objects.filter(pk=agent_id).annotate(
        own_key=FilteredRelation("keys", condition=Q(keys__id=key_id)),
        named_case=FilteredRelation("project__cases", condition=Q(project__cases__key_hash=case_hash)),
        named_user=FilteredRelation("project__end_users", condition=Q(project__end_users__key_hash=user_hash)),
    )
    project: Any = OuterRef("project")
    case: Any = OuterRef("named_case__id")
    user: Any = Coalesce(
        OuterRef("named_user__id"), OuterRef("named_case__end_user"), bound_user_pk, output_field=EndUser._meta.pk
    )
    return agent.order_by().values_list(
        "project__chain__seq",
        Subquery(documents_in_force(project)),
        "stopped_at",
        "project__stopped_at",
        Exists(Constraint.objects.active().reaching(project, case, user)),
        Exists(StandingApproval.objects.filter(project=project, ended_at=None)),
        *(f"own_key__{name}" for name in _KEY),
        *(f"named_case__{name}" for name in _CASE),
        *(f"named_user__{name}" for name in _USER),
    )
