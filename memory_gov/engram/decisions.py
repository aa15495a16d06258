"""A write with a `decision` property: a ruling made on an application's own review screen."""

from collections.abc import Mapping, Sequence

from django.utils.text import Truncator

from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require
from memory_gov.access.scopes import Scope
from memory_gov.core import limits
from memory_gov.core.errors import Forbidden, Invalid
from memory_gov.core.text import fold
from memory_gov.engram import episodes, inputs
from reviews.models import Op, Outcome
from reviews.services.ending import expire_overdue
from reviews.services.voting import Ballot, cast_vote

_REJECTIONS = ("reject", "rejected")
_OTHERS = ("approve", "approved", "correct", "corrected", "rework", "needs_rework")


def rule(scope: Scope, properties: Mapping[str, str], items: Sequence[inputs.Item], *, by: Actor) -> None:
    """Reject the pending calls at the gate. No decision releases one: an approval must name the call it covers."""
    if by.member is None:
        raise Forbidden(
            "only a person decides, and an agent key can only propose and read. Send it with a delegate key.",
            field="properties.decision",
        )
    require(by, permissions.RULE, scope.project)
    decision = fold(properties[inputs.DECISION])
    if decision not in _REJECTIONS + _OTHERS:
        raise Invalid("must be approve, correct, reject or rework.", field="properties.decision")
    if scope.case is None:
        raise Invalid("is required with a decision.", field="properties.case_id")
    if any(episodes.part_of(item) for item in items):
        raise Invalid("cannot go with the parts of an episode.", field="properties.decision")
    if decision in _REJECTIONS:
        expire_overdue(scope.project)
        reason = Truncator("\n".join(item.content for item in items)).chars(limits.REASON_CHARS)
        gate = fold(properties.get(inputs.GATE, ""))
        for proposal in scope.case.proposals.pending().filter(op=Op.ACTION).order_by("seq"):
            if not gate or fold(proposal.gate) == gate:
                cast_vote(proposal, Ballot(Outcome.REJECT, reason), by=by)
