"""What the gate reads."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, Subquery

from memory_gov.access.models import Agent
from memory_gov.access.scopes import Scope
from reviews.models import Attempt, Constraint, Proposal


@dataclass(frozen=True)
class History:
    """One agent's proposals of a call, newest first, and the one that answers this attempt."""

    proposals: list[Proposal]
    asked_before: Proposal | None
    is_repeat: bool


def history_of(
    fingerprint: str, agent: Agent, attempt_name: str, revises: UUID | None, repeats: UUID | None
) -> History:
    attempts = Attempt.objects.filter(proposal=OuterRef("pk"), name_hash=attempt_name)
    if revises:
        attempts = attempts.filter(revises_id=revises)
    found = list(
        Proposal.objects.filter(
            Q(fingerprint=fingerprint) | Q(corrected_fingerprint=fingerprint, corrected_fingerprint__gt="")
        )
        .annotate(
            tied=Subquery(attempts.order_by("-pk").values("pk")[:1]),
            is_lifted=Exists(Constraint.objects.filter(rejection=OuterRef("pk"), lifted_at__isnull=False)),
        )
        .select_related("ruling__member", "correction", "execution__report")
        .order_by("-seq")
    )
    own = [each for each in found if each.agent_id == agent.pk and not each.superseded]
    latest = max((each for each in own if each.tied), key=lambda each: each.tied, default=None)
    if latest and (latest.is_lifted or (latest.pk == repeats and not latest.is_open)):
        latest = None
    return History(list(own), latest, is_repeat=bool(found))


def active_constraints(scope: Scope) -> list[Constraint]:
    return list(
        Constraint.objects.active().holding_in(scope).select_related("rejection__ruling__member").order_by("-seq")
    )
