"""Erasing notes and closed cases once they are old enough."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from lessons.models import Kind, Memory
from memory_gov.access.actors import SYSTEM, Actor, require_admin
from memory_gov.access.models import Case, Project
from memory_gov.audit.chain import audited
from memory_gov.audit.models import Event
from memory_gov.core.errors import Invalid
from memory_gov.ops.erasure.effects import open_proposals, outreaching_constraints
from memory_gov.ops.erasure.erasing import wipe
from memory_gov.ops.erasure.extents import extent_of_cases, extent_of_notes
from memory_gov.ops.tables import BATCH, batches

MOST_DAYS = 36_500
CASES_AT_ONCE = 100  # The project is locked meanwhile.


@dataclass(frozen=True)
class Retention:
    """Days after a note has expired or been removed, and after a case has closed. None is for ever."""

    note_days: int | None = None
    case_days: int | None = None


def retention_of(project: Project) -> Retention:
    # The event is the only copy, so nobody can shorten retention without its showing in the audit.
    latest = Event.objects.filter(chain=project.chain_id, verb="retention.changed").order_by("-seq").first()
    return Retention(**latest.details) if latest else Retention()


def set_retention(project: Project, retention: Retention, *, by: Actor) -> None:
    with audited(project, actor=by) as chain:
        require_admin(by, project)
        for name, days in asdict(retention).items():
            if days is not None and not 1 <= days <= MOST_DAYS:
                raise Invalid(f"must be from 1 to {MOST_DAYS:,}.", field=name)
        if retention != retention_of(project):
            chain.record("retention.changed", project, **asdict(retention))


def apply_retention() -> None:
    for project in Project.objects.all():
        retention = retention_of(project)
        old = list(_old_cases(project, retention).values_list("pk", flat=True))
        for cases in batches(old, CASES_AT_ONCE):
            _erase_cases(project, cases)
        while _old_notes(project, retention).exists():
            _erase_notes(project)


def _erase_cases(project: Project, candidates: list[int]) -> None:
    with audited(project, actor=SYSTEM) as chain:
        old = _old_cases(project, retention_of(project)).filter(pk__in=candidates)
        if cases := _free_to_erase(project, sorted(old.values_list("pk", flat=True))):
            wipe(chain, extent_of_cases(project, cases), "cases.erased", project, cases=cases, by=SYSTEM)


def _free_to_erase(project: Project, cases: list[int]) -> list[int]:
    """Nobody is watching, so retention never withdraws a proposal or widens a block. Halving finds those that would."""
    extent = extent_of_cases(project, cases)
    if not outreaching_constraints(extent).exists() and not open_proposals(extent):
        return cases
    half = len(cases) // 2
    return _free_to_erase(project, cases[:half]) + _free_to_erase(project, cases[half:]) if half else []


def _erase_notes(project: Project) -> None:
    with audited(project, actor=SYSTEM) as chain:
        if notes := list(_old_notes(project, retention_of(project)).values_list("pk", flat=True)[:BATCH]):
            wipe(chain, extent_of_notes(project, notes), "notes.erased", project, by=SYSTEM)


def _old_cases(project: Project, retention: Retention) -> QuerySet[Case]:
    if retention.case_days is None:
        return Case.objects.none()
    return project.cases.filter(closed_at__lt=_cutoff(retention.case_days), erased_at=None)


def _old_notes(project: Project, retention: Retention) -> QuerySet[Memory]:
    if retention.note_days is None:
        return Memory.objects.none()
    cutoff = _cutoff(retention.note_days)
    ended = Q(expires_at__lt=cutoff) | Q(removed_at__lt=cutoff)
    return project.memories.filter(ended, kind=Kind.NOTE, current__erased_at=None).exclude(changes__status="pending")


def _cutoff(days: int) -> datetime:
    # Whole days, so that text falls due together and SQLite's file is rewritten about once a day.
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days)
