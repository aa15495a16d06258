import hashlib

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memory_gov.access.models.members import User
from memory_gov.access.models.projects import Project
from memory_gov.access.models.scopes import Case, EndUser
from memory_gov.core.prepared import prepared


class Agent(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="agents")
    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="agent_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class KeyQuerySet(models.QuerySet["Key"]):
    def live(self) -> "KeyQuerySet":
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), revoked_at=None)


class Key(models.Model):
    """An agent's key, or a delegate key that acts with a member's rights."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="keys")
    name = models.CharField(max_length=200)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="keys")
    member = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="delegate_keys")
    may_ratify = models.BooleanField(default=False)
    case = models.ForeignKey(Case, models.PROTECT, null=True, blank=True, related_name="+")
    end_user = models.ForeignKey(EndUser, models.PROTECT, null=True, blank=True, related_name="+")
    prefix = models.CharField(max_length=12)
    secret_hash = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    objects = KeyQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(agent__isnull=False, member=None, may_ratify=False)
                | Q(agent=None, member__isnull=False, case=None, end_user=None),
                name="key_is_an_agents_or_a_members",
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def is_live(self) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at > timezone.now())

    @staticmethod
    def hash_of(secret: str) -> str:
        # Secrets are 256 random bits, so a slow password hash would add nothing.
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@prepared
def keys_with_hash(secret_hash: str) -> models.QuerySet[Key]:
    return Key.objects.select_related("project__chain", "agent", "member").filter(secret_hash=secret_hash)


class Replay(models.Model):
    """The first answer to a request that carried an `Idempotency-Key`."""

    key = models.ForeignKey(Key, models.CASCADE, related_name="replays", db_index=False)
    token_hash = models.CharField(max_length=64)
    request_hash = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "token_hash"], name="one_answer_per_idempotency_key")]

    def __str__(self) -> str:
        return f"{self.status} for {self.token_hash[:8]}"
