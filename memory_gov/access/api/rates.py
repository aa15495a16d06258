"""The rate limit on a key. Each worker counts for itself, in memory, so that the limit costs no query."""

import math
import threading
from time import monotonic

from django.conf import settings

from memory_gov.access.models import Key
from memory_gov.core.errors import TryLater

_lock = threading.Lock()
_buckets: dict[str, tuple[float, float]] = {}  # By key: the requests it had left, and when.


def count_request(key: Key) -> None:
    """A key may spend a minute's allowance at once, and earns it back evenly."""
    allowance = settings.KEY_RATE
    if not allowance:
        return
    with _lock:
        now = monotonic()
        left, then = _buckets.get(key.secret_hash, (allowance, now))
        left = min(allowance, left + (now - then) * allowance / 60)
        if left >= 1:
            _buckets[key.secret_hash] = (left - 1, now)
            return
    raise TryLater(
        f"This key has passed its limit of {allowance:,} requests a minute. Nothing was done.",
        retry_after=math.ceil((1 - left) * 60 / allowance),
    )
