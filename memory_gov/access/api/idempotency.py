"""`Idempotency-Key`: the same key and body get the first answer again."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from memory_gov.access.api.auth import ApiRequest
from memory_gov.access.models import Replay
from memory_gov.audit.chain import audited
from memory_gov.core import jsontext
from memory_gov.core.errors import Invalid
from memory_gov.core.transactions import writing

HEADER = "Idempotency-Key"
TOKEN_CHARS = 255
KEPT_FOR = timedelta(hours=24)


@dataclass(frozen=True)
class Token:
    token_hash: str
    request_hash: str

    def require_same_request(self, request_hash: str) -> None:
        if request_hash != self.request_hash:
            raise Invalid("was already used for a different request.", field=HEADER)


def token_of(request: ApiRequest, body: Any) -> Token | None:
    token = request.headers.get(HEADER, "").strip()
    if not token:
        return None
    if len(token) > TOKEN_CHARS:
        raise Invalid(f"is longer than {TOKEN_CHARS} characters.", field=HEADER)
    fingerprint = request.project.fingerprint
    return Token(fingerprint(request.key.pk, token), fingerprint(request.path, jsontext.canonical(body)))


def answer_once(request: ApiRequest, answer: Callable[[], HttpResponse]) -> HttpResponse:
    """Store the answer in the transaction that earned it. A refusal changes nothing, so it is not stored."""
    if HEADER not in request.headers:
        return answer()
    token = token_of(request, jsontext.parse(request.body) if request.body.strip() else {})
    if token is None:
        return answer()
    with audited(request.project, actor=request.actor):
        if first := request.key.replays.filter(token_hash=token.token_hash).first():
            token.require_same_request(first.request_hash)
            headers = {"Idempotent-Replayed": "true"}
            return HttpResponse(first.body, status=first.status, content_type="application/json", headers=headers)
        response = answer()
        request.key.replays.create(
            token_hash=token.token_hash,
            request_hash=token.request_hash,
            status=response.status_code,
            body=response.content.decode(),
        )
        return response


def forget_old_answers() -> None:
    with writing():
        Replay.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
