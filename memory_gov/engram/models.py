import uuid

from django.db import models
from django.utils import timezone

from memory_gov.access.models import Case, EndUser, Project


class Run(models.Model):
    """The receipt for one `add`. It holds ids only: the text, and the audit events, belong to what it made."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    end_user = models.ForeignKey(EndUser, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    group_id = models.UUIDField()
    input_type = models.CharField(max_length=20)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    memory_ids = models.JSONField(default=list, blank=True)
    proposal_ids = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return f"Run {str(self.pk)[:8]}"
