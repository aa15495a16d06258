"""What erasure does to each table. A test fails for any table or text column that is not accounted for."""

from collections.abc import Callable
from typing import Any

from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from memory_gov.ops.erasure.answers import blank_answers
from memory_gov.ops.erasure.extents import Extent

# Sealed rows have their text and salt blanked. Each entry says which rows an extent covers.
SEALED: dict[str, Callable[[Extent], Q]] = {
    "access.enduser": lambda extent: Q(pk__in=extent.users),
    "access.case": lambda extent: Q(pk__in=extent.cases),
    "lessons.memoryversion": lambda extent: Q(pk__in=extent.versions),
    "reviews.proposal": lambda extent: Q(pk__in=extent.proposals),
    "reviews.vote": lambda extent: Q(proposal__in=extent.proposals),
    "reviews.report": lambda extent: Q(proposal__in=extent.proposals),
    "reviews.constraint": lambda extent: Q(case__in=extent.cases),
    "desk.comment": lambda extent: extent.scope | Q(proposal__in=extent.proposals),
    "learning.episode": lambda extent: extent.scope,
    "learning.episodepart": lambda extent: Q(episode__in=extent.episodes),
    "learning.work": lambda extent: extent.scope,
    "learning.workreview": lambda extent: Q(work__in=extent.works),
    "learning.draft": lambda extent: Q(work__in=extent.works),
}

# Copies of text, and hashes that a guess could be tested against. These go first, while the text is still there.
TRACES: dict[str, Callable[[QuerySet[Any], Extent], object]] = {
    "access.replay": blank_answers,
    # Without its hash the id is unknown again, so the same person can come back as a new user.
    "access.enduser": lambda rows, extent: rows.filter(pk__in=extent.users).update(
        key_hash=Concat(Value("erased-"), Cast("pk", CharField()))
    ),
    "reviews.proposal": lambda rows, extent: rows.filter(pk__in=extent.proposals).update(corrected_fingerprint=""),
    "reviews.attempt": lambda rows, extent: rows.filter(proposal__in=extent.proposals).delete(),
    "reviews.execution": lambda rows, extent: rows.filter(proposal__in=extent.proposals).update(request_hash=""),
    "reviews.denial": lambda rows, extent: rows.filter(case__in=extent.cases).delete(),
    "learning.episode": lambda rows, extent: rows.filter(extent.scope).update(group="", failure=""),
    "engram.run": lambda rows, extent: rows.filter(extent.scope).delete(),
}
