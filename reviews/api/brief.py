from pydantic import BaseModel, Field

from lessons.models import Memory
from lessons.schemas import MemoryOut, memory_out
from memory_gov.access.api import ApiRequest, StrictRouter
from memory_gov.access.scopes import find_scope
from memory_gov.core.schemas import Body, Name, Reason
from reviews.api.schemas import ConstraintOut, ProposalOut, constraint_out, proposal_out
from reviews.brief.gathering import gather
from reviews.brief.layout import lay_out
from reviews.models import Constraint, Proposal
from reviews.services.ending import expire_overdue

router = StrictRouter(tags=["Memory"])


class BriefIn(Body):
    case: Name | None = None
    user_id: Name | None = None
    query: Reason = ""
    budget: int = Field(8_000, ge=1, le=1_000_000, description="Characters.")


class BriefOut(BaseModel):
    text: str
    rulings: list[ProposalOut]
    constraints: list[ConstraintOut]
    waiting: list[ProposalOut]
    memories: list[MemoryOut]
    omitted: dict[str, int]


@router.post("/brief", response=BriefOut)
@router.not_replayed
def get_brief(request: ApiRequest, body: BriefIn) -> BriefOut:
    """What an agent should read at start or resume: rulings, constraints, what is waiting, and memory."""
    expire_overdue(request.project)
    scope = find_scope(request.project, by=request.actor, case=body.case, user_id=body.user_id)
    brief = lay_out(gather(scope), body.budget)
    kept = [entry.subject for entry in brief.kept]
    proposals = [each for each in kept if isinstance(each, Proposal)]
    return BriefOut(
        text=brief.text,
        rulings=[proposal_out(each, request) for each in proposals if not each.is_pending],
        constraints=[constraint_out(each, scope.case) for each in kept if isinstance(each, Constraint)],
        waiting=[proposal_out(each, request) for each in proposals if each.is_pending],
        memories=[memory_out(each) for each in kept if isinstance(each, Memory)],
        omitted=brief.omitted,
    )
