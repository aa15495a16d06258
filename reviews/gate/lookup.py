"""What the gate reads."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from memory_gov.access.models import Agent
from memory_gov.access.scopes import Scope
from memory_gov.core.prepared import prepared
from reviews.models import Attempt, Constraint, Denial, Execution, Proposal, StandingApproval


@dataclass(frozen=True)
class History:
    """One agent's proposals of a call, newest first, and the one that answers this attempt."""

    proposals: list[Proposal]
    asked_before: Proposal | None
    is_repeat: bool


def history_of(
    fingerprint: str, agent: Agent, attempt_name: str, revises: UUID | None, repeats: UUID | None
) -> History:
    found = sorted(_proposals_of(fingerprint, attempt_name, revises), key=lambda each: -each.seq)
    own = [each for each in found if each.agent_id == agent.pk and not each.superseded]
    ties = {each: tie for each in own if (tie := each.tied_as_revision if revises else each.tied)}
    latest = max(ties, key=ties.__getitem__, default=None)
    if latest and (latest.is_lifted or (latest.pk == repeats and not latest.is_open)):
        latest = None
    return History(own, latest, is_repeat=bool(found))


def head_and_stop(agent: Agent) -> tuple[int, bool]:
    """Where the project's chain stands, and whether the stop switch holds this agent."""
    ((seq, *stops),) = _head_and_stops(agent.pk)
    return seq, any(stops)


def active_constraints(scope: Scope) -> list[Constraint]:
    place = scope.project.pk, scope.case.pk if scope.case else None, scope.user_pk
    # Most calls meet none, and asking for a few columns is much quicker than asking for a hundred.
    return _constraints(*place) if _constraint_ids(*place) else []


def standing_approvals(proposal: Proposal, now: datetime) -> list[StandingApproval]:
    wanted = proposal.project_id, proposal.tool, now
    return _standing_approvals(*wanted) if _standing_ids(*wanted) else []


@prepared
def _proposals_of(fingerprint: str, attempt_name: str, revises: UUID | None) -> QuerySet[Any]:
    attempts = Attempt.objects.filter(proposal=OuterRef("pk"), name_hash=attempt_name).order_by("-pk").values("pk")
    same = Q(fingerprint=fingerprint) | Q(corrected_fingerprint=fingerprint, corrected_fingerprint__gt="")
    found = Proposal.objects.filter(same).annotate(
        tied=Subquery(attempts[:1]),
        tied_as_revision=Subquery(attempts.filter(revises_id=revises)[:1]),
        is_lifted=Exists(Constraint.objects.filter(rejection=OuterRef("pk"), lifted_at__isnull=False)),
    )
    return found.select_related("ruling__member", "correction", "execution__report")


@prepared
def _constraint_ids(project_id: int, case_id: int | None, user_pk: int | None) -> QuerySet[Constraint, tuple[UUID]]:
    return Constraint.objects.active().reaching(project_id, case_id, user_pk).values_list("pk")[:1]


@prepared
def _constraints(project_id: int, case_id: int | None, user_pk: int | None) -> QuerySet[Constraint]:
    holding = Constraint.objects.active().reaching(project_id, case_id, user_pk)
    return holding.select_related("rejection__ruling__member").order_by("-seq")


@prepared
def claimed_with(token_hash: str) -> QuerySet[Execution]:
    return Execution.objects.filter(token_hash=token_hash)


@prepared
def denials(constraint_id: UUID, fingerprint: str) -> QuerySet[Denial, tuple[int]]:
    return Denial.objects.filter(constraint=constraint_id, fingerprint=fingerprint).values_list("pk")


@prepared
def _head_and_stops(agent_id: int) -> QuerySet[Agent, tuple[int, datetime | None, datetime | None]]:
    return Agent.objects.filter(pk=agent_id).values_list("project__chain__seq", "stopped_at", "project__stopped_at")


@prepared
def _standing_ids(project_id: int, tool: str, now: datetime) -> QuerySet[StandingApproval, tuple[int]]:
    return StandingApproval.objects.live(now).filter(project=project_id, proposal__tool=tool).values_list("pk")[:1]


@prepared
def _standing_approvals(project_id: int, tool: str, now: datetime) -> QuerySet[StandingApproval]:
    live = StandingApproval.objects.live(now).filter(project=project_id, proposal__tool=tool)
    return live.select_related("proposal__ruling__member").order_by("pk")
