import uuid
from datetime import timedelta

from django.utils import timezone

from memory_gov.engram.chores import forget_old_runs
from memory_gov.engram.models import Run


def test_runs_are_kept_for_thirty_days(world):
    runs = [
        Run.objects.create(project=world.project, group_id=uuid.uuid4(), created_at=timezone.now() - timedelta(days))
        for days in (29, 31)
    ]
    forget_old_runs()
    assert list(Run.objects.all()) == runs[:1]
