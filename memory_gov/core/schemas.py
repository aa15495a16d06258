"""Building blocks for the API's bodies."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memory_gov.core import limits
from memory_gov.core.problems import unknown_field


class Body(BaseModel):
    """A request body: no coercion and no unknown fields. An optional field set to null counts as left out."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        for name in data:
            if name not in fields:
                raise unknown_field(name, fields)
        return {name: value for name, value in data.items() if value is not None or fields[name].is_required()}


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


def _moment(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        moment = datetime.fromisoformat(re.sub(r"\s+(?=[+-]\d|Z$)", "", value.strip().upper()))
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("must be an ISO 8601 time, such as 2030-01-31T09:00:00Z") from None
    raise ValueError("has no UTC offset; end it with Z or an offset such as +01:00")


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS)]
Label = Annotated[str, Field(max_length=limits.NAME_CHARS)]
Reason = Annotated[str, Field(max_length=limits.REASON_CHARS)]
Content = Annotated[str, Field(min_length=1, max_length=limits.CONTENT_CHARS)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Id = Annotated[UUID, Field(strict=False)]
Wait = Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS, allow_inf_nan=False)]
