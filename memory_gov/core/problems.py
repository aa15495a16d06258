"""Refusals as RFC 9457 problem documents."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from django.http import JsonResponse

from memory_gov.core.errors import Invalid, Refusal, TryLater, Unauthenticated

CONTENT_TYPE = "application/problem+json"
MOST_ERRORS = 10


def problem_document(refusal: Refusal) -> dict[str, Any]:
    document = {"type": "about:blank", "title": refusal.title, "status": refusal.status, "detail": str(refusal)}
    return document | ({"field": refusal.field} if refusal.field else {}) | refusal.extra


def problem_response(refusal: Refusal) -> JsonResponse:
    response = JsonResponse(problem_document(refusal), status=refusal.status, content_type=CONTENT_TYPE)
    if isinstance(refusal, TryLater):
        response["Retry-After"] = str(refusal.retry_after)
    if isinstance(refusal, Unauthenticated):
        response["WWW-Authenticate"] = "Bearer"
    return response


def unknown_field(name: str, known: Iterable[str]) -> Invalid:
    close = difflib.get_close_matches(name[:60].lower(), list(known), n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return Invalid(f"is an unknown field.{hint}", field=name[:60])


def from_validation(errors: Iterable[Mapping[str, Any]]) -> Invalid:
    """Pydantic's errors, as django-ninja reports them, in one sentence each."""
    found = [_one(error) for error in errors][:MOST_ERRORS]
    listed = [{"field": item.field, "detail": item.message} for item in found]
    message = " ".join([found[0].message, *map(str, found[1:])])
    return Invalid(message, field=found[0].field, errors=listed)


def _one(error: Mapping[str, Any]) -> Invalid:
    source, *path = error["loc"]
    if source == "body":
        path = path[1:]  # The first step is the view's parameter, which the caller never sees.
    field = ".".join(map(str, path)) or "body"
    if error["type"] == "missing":
        return Invalid("is required.", field=field)
    if error["type"] == "model_type":
        return Invalid("must be a JSON object.", field=field)
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "must").rstrip(".")
    return Invalid(f"{message[:1].lower()}{message[1:]}.", field=field)
