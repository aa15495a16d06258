"""Calls that agents tried again after a rejection, and that a constraint stopped without troubling anyone."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from memory_gov.access.models import Project
from reviews.insights import charts

MOST_LISTED = 10


@dataclass(frozen=True)
class Repeats:
    attempts: int
    constraints: int
    bars: list[charts.Bar]  # Labelled with their constraints.


def repeats_stopped(project: Project) -> Repeats:
    """Since the project began: repeats are counted, and not dated."""
    tried = project.constraints.filter(attempts__gt=0)
    totals = tried.aggregate(stopped=Sum("attempts", default=0), constraints=Count("pk"))
    most = tried.select_related("case").order_by("-attempts", "-seq")[:MOST_LISTED]
    bars = charts.bars([(each, {"attempts": each.attempts}) for each in most])
    return Repeats(totals["stopped"], totals["constraints"], bars)
