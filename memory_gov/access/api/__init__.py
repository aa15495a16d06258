"""What every JSON route shares: keys, idempotency and strict reading."""

from memory_gov.access.api.auth import ApiRequest
from memory_gov.access.api.router import StrictRouter, reply

__all__ = ["ApiRequest", "StrictRouter", "reply"]
