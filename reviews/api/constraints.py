from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from pydantic import BaseModel, Field

from memory_gov.access.api import ApiRequest, StrictRouter, reply
from memory_gov.access.scopes import find_scope
from memory_gov.core import counters
from memory_gov.core.errors import NotFound
from memory_gov.core.links import absolute_url
from memory_gov.core.schemas import Body, Content, Name
from reviews.api.paging import DEFAULT_LIMIT, Limit, page_of
from reviews.api.schemas import ConstraintOut, ProposalOut, constraint_out, proposal_out, with_earlier_ruling
from reviews.services import cases, constraints
from reviews.services.proposing import AlreadyRejected

router = StrictRouter(tags=["Cases and constraints"])


class ConstraintPage(BaseModel):
    items: list[ConstraintOut]
    next: str | None


class EvidenceIn(Body):
    content: Content
    evidence: Any = None
    case: Name | None = Field(None, description="The case you are working on, if the constraint reaches beyond one.")


class CloseIn(Body):
    case: Name


class CaseOut(BaseModel):
    case: str
    user_id: str | None
    status: Literal["open", "closed"]
    created_at: datetime
    closed_at: datetime | None
    url: str


@router.get("/constraints", response=ConstraintPage)
def list_constraints(
    request: ApiRequest,
    case: str | None = None,
    user_id: str | None = None,
    after: str | None = None,
    limit: Limit = DEFAULT_LIMIT,
) -> ConstraintPage:
    """The active constraints that hold in a case or for a user."""
    counters.flush()
    scope = find_scope(request.project, by=request.actor, case=case, user_id=user_id)
    found = constraints.visible_constraints(request.project, by=request.actor, case=case, user_id=user_id)
    items, cursor = page_of(found.active(), "seq", after, limit)
    return ConstraintPage(items=[constraint_out(each, scope.case) for each in items], next=cursor)


@router.post("/constraints/{constraint_id}/evidence", response={201: ProposalOut, 200: ProposalOut})
def file_evidence(request: ApiRequest, constraint_id: UUID, body: EvidenceIn) -> HttpResponse:
    """Show that a constraint's condition is met. It holds until a reviewer confirms."""
    constraint = constraints.find_constraint(request.project, constraint_id, by=request.actor)
    try:
        filed = constraints.file_evidence(
            constraint, content=body.content, evidence=body.evidence, case=body.case, by=request.actor
        )
    except AlreadyRejected as refusal:
        raise with_earlier_ruling(refusal) from None
    assert filed.proposal
    return reply(proposal_out(filed.proposal, request), 201 if filed.created else 200)


@router.post("/cases/close", response=CaseOut)
def close_case(request: ApiRequest, body: CloseIn) -> CaseOut:
    """Withdraw what is open in a case and deny its further calls. Its constraints are kept."""
    case = find_scope(request.project, by=request.actor, case=body.case).case
    if case is None:
        raise NotFound("there is no such case.", field="case")
    cases.close_case(case, by=request.actor)
    return CaseOut(
        case=body.case,
        user_id=case.end_user.key if case.end_user else None,
        status="closed",
        created_at=case.created_at,
        closed_at=case.closed_at,
        url=absolute_url(case.get_absolute_url(), request),
    )
