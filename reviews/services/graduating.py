"""Carrying what a reviewer wrote beyond the case at hand."""

from dataclasses import dataclass
from typing import Literal

from lessons import services as memories
from lessons.models import MemoryScope
from memory_gov.access.actors import Actor
from memory_gov.access.scopes import Scope
from memory_gov.core.errors import Invalid
from reviews.models import Op, Outcome, Vote
from reviews.services.lifecycle import Grounds
from reviews.services.proposing import Change, propose_memory


@dataclass(frozen=True)
class Keep:
    """`text` is the general rule. Left blank, it is the vote's reason."""

    kind: Literal["preference", "lesson"]
    text: str = ""


def graduate(vote: Vote, keep: Keep, *, by: Actor) -> None:
    """A preference is the reviewer's own and holds at once. A lesson is only a proposal until it is ratified."""
    if vote.outcome == Outcome.APPROVE:
        raise Invalid("only a correction, a rejection or a request for rework can be kept.", field="keep")
    proposal, text = vote.proposal, keep.text.strip() or vote.reason
    if keep.kind == "preference":
        warrant = memories.Warrant(vote.role, proposal.pk)
        memories.remember(Scope(proposal.project), MemoryScope.MEMBER, memories.Words(text), warrant=warrant, by=by)
    else:
        # No case is named, and the reason quotes none: a lesson is read in every case.
        change = Change(Op.ADD, content=text, scope=MemoryScope.PROJECT)
        grounds = Grounds(
            reason=f"Written by {vote.member} ({vote.role}) when they {vote.get_outcome_display()} a proposal."
        )
        propose_memory(proposal.project, change, grounds, origin="a reviewer's ruling", derived_from=proposal, by=by)
