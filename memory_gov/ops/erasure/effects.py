"""What an admin should know before an erasure, and look at after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from lessons.models import Memory, MemoryScope
from memory_gov.access.models import Key
from memory_gov.ops.erasure.extents import Extent
from memory_gov.ops.erasure.inventory import SEALED
from memory_gov.ops.tables import sealed_models
from reviews.models import Constraint, Proposal, Reach


@dataclass(frozen=True)
class Effects:
    texts: list[tuple[int, str]]  # How many rows of each kind lose their text.
    withdrawn: int
    keys: list[Key]
    still_blocking: list[Constraint]
    still_remembered: list[Memory]


def effects_of(extent: Extent) -> Effects:
    counts = [(rows.count(), rows.model._meta) for rows in unerased_rows(extent)]
    return Effects(
        texts=[
            (count, meta.verbose_name if count == 1 else meta.verbose_name_plural) for count, meta in counts if count
        ],
        withdrawn=len(open_proposals(extent)),
        keys=list(bound_keys(extent)),
        still_blocking=list(outreaching_constraints(extent).select_related("project")),
        still_remembered=list(descendants(extent).select_related("project", "current")),
    )


def unerased_rows(extent: Extent) -> Iterator[QuerySet[Any]]:
    for model in sealed_models():
        yield model._base_manager.filter(SEALED[model._meta.label_lower](extent), erased_at=None)


def open_proposals(extent: Extent) -> list[Proposal]:
    covered = Proposal.objects.filter(pk__in=extent.proposals)
    return sorted([*covered.pending(), *covered.unclaimed()], key=lambda proposal: proposal.seq)


def bound_keys(extent: Extent) -> QuerySet[Key]:
    return Key.objects.filter(extent.scope, revoked_at=None).order_by("pk")


def outreaching_constraints(extent: Extent) -> QuerySet[Constraint]:
    """These hold outside the extent. Without the arguments that they matched, they block every call of their tools."""
    beyond = Q(reach=Reach.PROJECT) | (Q(reach=Reach.USER) & ~Q(end_user__in=extent.users))
    return Constraint.objects.active().filter(beyond, case__in=extent.cases).order_by("seq")


def descendants(extent: Extent) -> QuerySet[Memory]:
    """Memory that came out of the extent but lives outside it. Only a person can tell whether it names anyone."""
    preferences = Memory.objects.filter(
        project=extent.project, scope=MemoryScope.MEMBER, versions__proposal_id__in=extent.proposals.values("pk")
    )
    found = Memory.objects.filter(Q(pk__in=extent.proposals.values("memory")) | Q(pk__in=preferences))
    return found.filter(current__erased_at=None).exclude(pk__in=extent.versions.values("memory")).order_by("created_at")
