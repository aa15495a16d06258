from django.db import models

from reviews.models import Proposal, Vote


class HandledCorrection(models.Model):
    """A ruling that was offered as part of a recurring correction, and became a lesson proposal or was dismissed."""

    ruling = models.OneToOneField(Vote, models.PROTECT, primary_key=True, related_name="handled")
    lesson = models.ForeignKey(Proposal, models.PROTECT, null=True, blank=True, related_name="recurrences")

    def __str__(self) -> str:
        return f"Ruling {self.ruling_id}"
