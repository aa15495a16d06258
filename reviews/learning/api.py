from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from memory_gov.access.api import ApiRequest, StrictRouter
from memory_gov.core.links import absolute_url
from memory_gov.core.schemas import AnyCase, Body, Content, Label, Name
from reviews.learning.services.experience import record_experience
from reviews.learning.services.suggestions import submit_work

router = StrictRouter(tags=["Learning"])


class ExperienceIn(Body):
    episode: Name = Field(description="Your name for one task. Every part of it carries the same name.")
    part: Annotated[Literal["task_goal", "actions_taken", "feedback"], AnyCase]
    content: Content
    source: Annotated[Literal["human", "self", "judge", "end_user"], AnyCase] | None = Field(
        None, description="Who gave the feedback. An end user's stays in that user's scope."
    )
    group: Label = ""
    case: Name | None = None
    user_id: Name | None = None


class ExperienceOut(BaseModel):
    episode: str
    state: str = Field(description="`open`, `writing` (a language model is drafting), `concluded` or `refused`.")
    missing: list[str]
    proposal_id: UUID | None = Field(description="While `writing` it is null: send any part again to read it.")


class SuggestionsIn(Body):
    text: str = Field(description="The whole output, so that a member can review the work that the drafts came from.")
    case: Name | None = None
    user_id: Name | None = None
    context: Any = None


class DraftOut(BaseModel):
    id: UUID
    content: str
    line: int


class SuggestionsOut(BaseModel):
    items: list[DraftOut]
    problems: list[str] = Field(description="Each marker that did not become a draft, and why.")
    url: str | None = Field(description="Where members review the work. Null if it held no draft.")


@router.post("/experience", response=ExperienceOut)
def record_part(request: ApiRequest, body: ExperienceIn) -> ExperienceOut:
    """Record a task's goal, actions or feedback, in any order. The three together become one proposal."""
    episode = record_experience(
        request.project,
        {body.part: body.content},
        name=body.episode,
        source=body.source or "",
        group=body.group,
        case=body.case,
        user_id=body.user_id,
        by=request.actor,
    )
    missing = [part.value for part in episode.missing]
    return ExperienceOut(episode=episode.name, state=episode.state, missing=missing, proposal_id=episode.proposal_id)


@router.post("/suggestions", response=SuggestionsOut)
def submit_suggestions(request: ApiRequest, body: SuggestionsIn) -> SuggestionsOut:
    """Send an agent's output. Its `[MEMORY_SUGGESTION]` blocks become drafts for a member to accept or dismiss."""
    submitted = submit_work(
        request.project, body.text, case=body.case, user_id=body.user_id, context=body.context, by=request.actor
    )
    work = submitted.work
    return SuggestionsOut(
        items=[DraftOut(id=each.pk, content=each.content, line=each.line) for each in work.drafts.all()]
        if work
        else [],
        problems=submitted.problems,
        url=absolute_url(work.get_absolute_url(), request) if work else None,
    )
