from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from memory_gov.access.api import ApiRequest, StrictRouter
from memory_gov.core.schemas import AnyCase, Body, Content, Label, Name
from reviews.learning.services.experience import record_experience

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
