from datetime import timedelta

from django.utils import timezone

from memory_gov.core.chores import chore
from memory_gov.core.transactions import writing
from memory_gov.engram.models import Run

RUNS_KEPT_FOR = timedelta(days=30)


@chore(every=3600)
def forget_old_runs() -> None:
    with writing():
        Run.objects.filter(created_at__lt=timezone.now() - RUNS_KEPT_FOR).delete()
