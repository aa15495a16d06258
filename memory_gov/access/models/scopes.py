"""The two names that wall off memory inside a project. Keys, memories and proposals all point at them."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memory_gov.access.models.members import User
from memory_gov.access.models.projects import Project
from memory_gov.audit.models import Sealed
from memory_gov.core import limits


class EndUser(Sealed):
    """Someone an agent works for, under the application's own id."""

    FACTS = ("project_id", "created_at")
    TEXT = ("key",)

    project = models.ForeignKey(Project, models.PROTECT, related_name="end_users", db_index=False)
    key = models.CharField("user id", max_length=limits.NAME_CHARS, blank=True)
    key_hash = models.CharField(max_length=64, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key_hash"], name="user_id_is_unique")]

    def __str__(self) -> str:
        return self.key or "(erased user)"


class Case(Sealed):
    """One piece of an agent's work. `key_hash` outlives an erasure, which keeps an erased case closed."""

    FACTS = ("project_id", "key_hash", "created_at")
    TEXT = ("key",)
    REFUSED_UPDATES = {
        "the user of a case is fixed": "OLD.end_user_id IS NOT NULL AND COALESCE(NEW.end_user_id, 0) <> OLD.end_user_id"
    }

    project = models.ForeignKey(Project, models.PROTECT, related_name="cases")
    key = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    key_hash = models.CharField(max_length=64, editable=False)
    end_user = models.ForeignKey(EndUser, models.PROTECT, null=True, blank=True, related_name="cases", db_index=False)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key_hash"], name="case_key_is_unique")]
        # Each index that a row enters is one more page to sync.
        indexes = [
            models.Index(fields=[name], condition=models.Q((f"{name}__isnull", False)), name=f"case_by_{name}")
            for name in ("end_user", "assignee")
        ]

    def __str__(self) -> str:
        return self.key or "(erased case)"

    def get_absolute_url(self) -> str:
        return reverse("case", args=[self.project.slug, self.pk])
