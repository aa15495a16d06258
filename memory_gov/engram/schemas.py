"""The bodies that the package sends, and the replies that it parses."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memory_gov.core import limits
from memory_gov.core.schemas import AnyCase, Body, Content, Label, Name

MOST_ITEMS = 500
MOST_PROPERTIES = 50
MOST_TOPICS = 20

Value = Annotated[str, Field(max_length=1_000)]
Properties = Annotated[dict[Name, Value], Field(max_length=MOST_PROPERTIES)]


class Dated(Body):
    """The sender's times are accepted and not used: history records when the server was told."""

    created_at: str | None = None
    updated_at: str | None = None


class StringIn(Dated):
    content: list[Content] = Field(min_length=1, max_length=MOST_ITEMS)


class ItemIn(Body):
    content: Content
    topic: Label


class PreExtractedIn(Body):
    items: list[ItemIn] = Field(min_length=1, max_length=MOST_ITEMS)


class MessageIn(BaseModel):
    """A chat message, or an item with a topic. Chat libraries add fields of their own, which are let through."""

    model_config = ConfigDict(strict=True)

    role: Label | None = None
    topic: Label | None = None
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None

    @model_validator(mode="after")
    def _says_what_it_is(self) -> Self:
        if not (self.role or self.topic):
            raise ValueError("needs a role, or a topic")
        return self


class ConversationIn(Dated):
    messages: list[MessageIn] = Field(min_length=1, max_length=MOST_ITEMS)
    metadata: dict[str, Any] | None = None


class InputIn(Body):
    string: StringIn | None = None
    conversation: ConversationIn | None = None
    pre_extracted: PreExtractedIn | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("must hold exactly one of string, conversation and pre_extracted")
        return self

    @property
    def kind(self) -> str:
        return next(iter(self.model_fields_set))


class AddIn(Body):
    input: InputIn
    user_id: Name | None = None
    group: Label = ""
    properties: Properties = {}


class RetrievalIn(Body):
    retrieval_type: Annotated[Literal["hybrid", "vector", "bm25", "fetch"], AnyCase] = "hybrid"
    limit: int = Field(default=10, ge=1, le=limits.PAGE_ITEMS)


class TopicIn(Body):
    name: Label
    properties: dict[Name, Value | None] = Field({}, max_length=MOST_PROPERTIES)

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_bare_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class SearchIn(Body):
    query: str = ""
    retrieval_config: RetrievalIn = RetrievalIn()
    topics: list[TopicIn] = Field([], max_length=MOST_TOPICS)
    user_id: Name | None = None
    group: Label | None = None
    properties: Properties = {}


class MemoryOut(BaseModel):
    id: UUID
    project_id: UUID
    content: str
    topic: str
    group: str
    user_id: str | None
    properties: dict[str, Any]
    tags: list[str] = Field(description="The memory's trust: ratified, reviewed or unreviewed.")
    score: float | None = None
    created_at: datetime
    updated_at: datetime


class SearchOut(BaseModel):
    memories: list[MemoryOut]
    total: int
    degraded: str | None


class Operation(BaseModel):
    memory_id: UUID
    committed_at: datetime


class Operations(BaseModel):
    created: list[Operation]
    updated: list[Operation] = []
    deleted: list[Operation] = []


class RunOut(BaseModel):
    run_id: UUID
    status: Literal["completed"] = "completed"
    group_id: UUID
    starting_step: int = 0
    input_type: str
    user_id: str | None
    created_at: datetime
    updated_at: datetime
    committed_operations: Operations
    proposal_ids: list[UUID] = Field(description="What it left waiting for review.")


class RemovalOut(BaseModel):
    proposal_id: UUID = Field(description="The memory stays until this is approved.")
