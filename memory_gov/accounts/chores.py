from django.contrib.sessions.models import Session
from django.utils import timezone

from memory_gov.accounts.models import CacheEntry
from memory_gov.core.chores import chore
from memory_gov.core.transactions import writing


@chore(every=3600)
def forget_what_expired() -> None:
    with writing():
        Session.objects.filter(expire_date__lt=timezone.now()).delete()
        CacheEntry.objects.filter(expires__lt=timezone.now()).delete()
