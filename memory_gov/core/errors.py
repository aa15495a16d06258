"""The ways a request is refused. Services raise these; the API, pages and commands each show them in one place."""

from typing import Any


class Refusal(Exception):
    status = 400
    title = "Unreadable request"

    def __init__(self, message: str, *, field: str = "", **extra: Any) -> None:
        self.message = message
        self.field = field
        self.extra = extra
        super().__init__(f"{field}: {message}" if field else message)

    @property
    def sentence(self) -> str:
        """The message as a page shows it, where the field is plain from its place."""
        return self.message[:1].upper() + self.message[1:]


class Unreadable(Refusal):
    pass


class Unauthenticated(Refusal):
    status = 401
    title = "No valid key"


class Forbidden(Refusal):
    status = 403
    title = "Not allowed"


class NotFound(Refusal):
    status = 404
    title = "Not found"


class Conflict(Refusal):
    status = 409
    title = "Conflict"


class TooLarge(Refusal):
    status = 413
    title = "Too large"


class Invalid(Refusal):
    status = 422
    title = "Invalid request"


class TryLater(Refusal):
    status = 429
    title = "Too many requests"

    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(TryLater):
    status = 503
    title = "Service unavailable"
