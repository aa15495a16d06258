"""Which waiting requests an event concerns, so that a ruling wakes its own agent and not all of them."""

from memory_gov.audit.models import Event
from reviews.models import Proposal, Status

EVERYONE = "everyone"
RULINGS = "rulings"
_SETTLED = {f"proposal.{status}" for status in Status.values if status != Status.PENDING}
_FOR_EVERYONE = ("stop.", "key.revoked")
_BLOCKING = ("constraint.created", "constraint.widened")


def awaited_for(proposal: Proposal, user_pk: int | None) -> list[str]:
    return [EVERYONE, str(proposal.pk), f"case:{proposal.case_id}", f"user:{user_pk}"]


def settles(verb: str) -> bool:
    """Whether the event concerns those who wait for its object, which is a proposal."""
    return verb in _SETTLED


def raised_by_settling(proposal_id: str) -> list[str]:
    return [proposal_id, RULINGS]


def raised_by(event: Event) -> list[str]:
    if settles(event.verb):
        return raised_by_settling(event.object_id)
    if event.verb in _BLOCKING:
        details = event.details
        return [
            {"case": f"case:{event.case_id}", "user": f"user:{details.get('user')}"}.get(details["reach"], EVERYONE)
        ]
    return [EVERYONE] if event.verb.startswith(_FOR_EVERYONE) else []
