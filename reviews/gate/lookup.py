"""What the gate reads."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from memory_gov.access.models import Agent, User
from memory_gov.access.scopes import Scope
from memory_gov.core.prepared import prepared
from reviews.gate.situation import situation_of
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
    return history_among(proposals_of(fingerprint, attempt_name, revises), agent, revises, repeats)


def history_among(proposals: list[Any], agent: Agent, revises: UUID | None, repeats: UUID | None) -> History:
    found = sorted(proposals, key=attrgetter("seq"), reverse=True)
    own = [each for each in found if each.agent_id == agent.pk and not each.superseded]
    tie = attrgetter("tied_as_revision" if revises else "tied")
    latest = max(filter(tie, own), key=tie, default=None)
    if latest and (latest.is_lifted or (latest.pk == repeats and not latest.is_open)):
        latest = None
    return History(own, latest, is_repeat=bool(found))


def head_and_stop(agent: Agent) -> tuple[int, bool]:
    """Where the project's chain stands, and whether the stop switch holds this agent."""
    found = situation_of(agent)
    return found.head, found.stopped


def active_constraints(scope: Scope) -> list[Constraint]:
    return _constraints(scope.project.pk, scope.case.pk if scope.case else None, scope.user_pk)


def standing_approvals(proposal: Proposal, now: datetime) -> list[StandingApproval]:
    return _standing_approvals(proposal.project_id, proposal.tool, now)


@prepared
def proposals_of(fingerprint: str, attempt_name: str, revises: UUID | None) -> QuerySet[Any]:
    attempts = Attempt.objects.filter(proposal=OuterRef("pk"), name_hash=attempt_name).order_by("-pk").values("pk")
    same = Q(fingerprint=fingerprint) | Q(corrected_fingerprint=fingerprint, corrected_fingerprint__gt="")
    found = Proposal.objects.filter(same).annotate(
        tied=Subquery(attempts[:1]),
        tied_as_revision=Subquery(attempts.filter(revises_id=revises)[:1]),
        is_lifted=Exists(Constraint.objects.filter(rejection=OuterRef("pk"), lifted_at__isnull=False)),
    )
    # A correction and a report are rare, and never change, so they are left to be read when they are wanted.
    unshown = (field.name for field in User._meta.concrete_fields if field.name not in ("id", "username"))
    return found.select_related("ruling__member", "execution").defer(*(f"ruling__member__{name}" for name in unshown))


@prepared
def _constraints(project_id: int, case_id: int | None, user_pk: int | None) -> QuerySet[Constraint]:
    holding = Constraint.objects.active().reaching(project_id, case_id, user_pk)
    return holding.select_related("rejection__ruling__member").order_by("-seq")


@prepared
def standing_ids(project_id: int, tool: str, now: datetime) -> QuerySet[StandingApproval, tuple[int]]:
    return StandingApproval.objects.live(now).filter(project=project_id, proposal__tool=tool).values_list("pk")[:1]


@prepared
def claimed_with(token_hash: str) -> QuerySet[Execution]:
    return Execution.objects.filter(token_hash=token_hash, token_hash__gt="")


@prepared
def denials(constraint_id: UUID, fingerprint: str) -> QuerySet[Denial, tuple[int]]:
    return Denial.objects.filter(constraint=constraint_id, fingerprint=fingerprint).values_list("pk")


@prepared
def _standing_approvals(project_id: int, tool: str, now: datetime) -> QuerySet[StandingApproval]:
    live = StandingApproval.objects.live(now).filter(project=project_id, proposal__tool=tool)
    return live.select_related("proposal__ruling__member").order_by("pk")
