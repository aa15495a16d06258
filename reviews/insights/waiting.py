"""How long proposals wait: those in the queue now, and those that people have ruled on."""

import math
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from django.db.models import Count, Min, Q
from django.utils import timezone

from memory_gov.access.models import Project
from reviews.insights import charts
from reviews.insights.period import SAMPLE, Period
from reviews.models import APPROVALS, Status

# Each span begins at its number of seconds and ends before the next one's.
SPANS = {
    "Under 1 min": 0,
    "1 to 10 min": 60,
    "10 to 60 min": 600,
    "1 to 4 h": 3600,
    "4 to 24 h": 4 * 3600,
    "1 to 7 days": 86400,
    "7 days or more": 7 * 86400,
}
_STARTS = list(SPANS.values())


@dataclass(frozen=True)
class Queue:
    size: int
    escalated: int
    oldest: datetime | None
    bars: list[charts.Bar]


@dataclass(frozen=True)
class Waits:
    """In seconds."""

    count: int
    median: float
    ninth_decile: float
    bars: list[charts.Bar]

    @property
    def is_sampled(self) -> bool:
        return self.count == SAMPLE


def queue_age(project: Project) -> Queue:
    now = timezone.now()
    older = {
        f"over_{start}": Count("pk", filter=Q(created_at__lte=now - timedelta(seconds=start))) for start in _STARTS[1:]
    }
    found = project.proposals.pending().aggregate(
        size=Count("pk"), escalated=Count("escalated_at"), oldest=Min("created_at"), **older
    )
    at_least = [found["size"], *(found[name] for name in older), 0]
    counts = [at_least[place] - at_least[place + 1] for place in range(len(SPANS))]
    return Queue(found["size"], found["escalated"], found["oldest"], _histogram(counts))


def time_to_ruling(period: Period) -> Waits | None:
    """Of agents' proposals that people ruled on. Standing approvals and members' own changes would flatter it."""
    ruled = period.settled.filter(
        status__in=[*APPROVALS, Status.REJECTED, Status.NEEDS_REWORK], standing=None, agent__isnull=False
    )
    times = ruled.order_by("-settled_seq").values_list("created_at", "settled_at")[:SAMPLE]
    if not (waits := sorted(max(0, (settled - made).total_seconds()) for made, settled in times if settled)):
        return None
    in_span = Counter(bisect_right(_STARTS, wait) - 1 for wait in waits)
    bars = _histogram([in_span[place] for place in range(len(SPANS))])
    return Waits(len(waits), median(waits), waits[math.ceil(0.9 * len(waits)) - 1], bars)


def _histogram(counts: list[int]) -> list[charts.Bar]:
    return charts.bars([(label, {"proposals": count}) for label, count in zip(SPANS, counts, strict=True)])
