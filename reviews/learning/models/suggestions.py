import uuid
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.text import Truncator

from memory_gov.access.models import Agent, Case, EndUser, Project, User
from memory_gov.audit.models import Sealed
from memory_gov.core import jsontext
from reviews.models import Proposal


class Work(Sealed):
    """An agent's output that held suggestions."""

    FACTS = ("project_id", "agent_id", "member_id", "case_id", "end_user_id", "created_at")
    TEXT = ("text", "fingerprint", "context_json", "problems_json")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="works", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    member = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, null=True, blank=True, related_name="works")
    end_user = models.ForeignKey(EndUser, models.PROTECT, null=True, blank=True, related_name="works")
    created_at = models.DateTimeField()
    text = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    context_json = models.TextField("context", blank=True)
    problems_json = models.TextField("problems", blank=True)
    review = models.ForeignKey("WorkReview", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["project", "created_at"])]

    def __str__(self) -> str:
        return Truncator(self.text[:400].partition("\n")[0].lstrip("# ")).chars(100) or "(no title)"

    def get_absolute_url(self) -> str:
        return reverse("work", args=[self.project.slug, self.pk])

    @property
    def author(self) -> str:
        return str(self.agent or self.member)

    @property
    def context(self) -> Any:
        return jsontext.loaded(self.context_json)

    @property
    def problems(self) -> list[str]:
        return jsontext.loaded(self.problems_json) or []

    @property
    def user(self) -> EndUser | None:
        return self.end_user or (self.case.end_user if self.case else None)

    @property
    def is_faulted(self) -> bool:
        return self.review is not None and self.review.verdict != WorkReview.Verdict.APPROVED


class WorkReview(Sealed):
    """A member's verdict on the work itself. It decides nothing about the drafts, and reaches no agent."""

    FACTS = ("work_id", "member_id", "verdict", "at")
    TEXT = ("feedback",)

    class Verdict(models.TextChoices):
        APPROVED = "approved"
        NEEDS_REWORK = "needs_rework", "Needs rework"
        REJECTED = "rejected"

    work = models.ForeignKey(Work, models.PROTECT, related_name="reviews")
    member = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    verdict = models.CharField(max_length=12, choices=Verdict)
    at = models.DateTimeField()
    feedback = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.get_verdict_display()

    @property
    def case_id(self) -> int | None:
        return self.work.case_id


class Draft(Sealed):
    """One suggestion. It is neither a proposal nor a memory."""

    FACTS = ("work_id", "position", "line")
    TEXT = ("content",)
    REFUSED_UPDATES = {"a draft is decided once": "OLD.state <> 'open' AND NEW.state <> OLD.state"}

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    work = models.ForeignKey(Work, models.PROTECT, related_name="drafts")
    position = models.PositiveSmallIntegerField()
    line = models.PositiveIntegerField()
    content = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    proposal = models.ForeignKey(Proposal, models.PROTECT, null=True, blank=True, related_name="drafts")

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return f"Suggestion on line {self.line}"

    @property
    def case_id(self) -> int | None:
        return self.work.case_id
