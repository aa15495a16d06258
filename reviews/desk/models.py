from django.db import models
from django.db.models import Q

from memory_gov.access.models import Case, EndUser, Project, User
from memory_gov.audit.models import Sealed
from reviews.models import Proposal


class Comment(Sealed):
    """What one member tells the others about a proposal or a case. Nothing that an agent reads draws on this table."""

    FACTS = ("project_id", "proposal_id", "case_id", "end_user_id", "member_id", "at")
    TEXT = ("text",)

    project = models.ForeignKey(Project, models.PROTECT, related_name="comments")
    proposal = models.ForeignKey(Proposal, models.PROTECT, null=True, blank=True, related_name="comments")
    case = models.ForeignKey(Case, models.PROTECT, null=True, blank=True, related_name="comments")
    end_user = models.ForeignKey(EndUser, models.PROTECT, null=True, blank=True, related_name="comments")
    member = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()
    text = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(proposal__isnull=False) | Q(case__isnull=False), name="a_comment_is_about_something"
            )
        ]

    def __str__(self) -> str:
        return f"Comment by {self.member}"
