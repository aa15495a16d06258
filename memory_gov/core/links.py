from django.conf import settings
from django.http import HttpRequest


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """A link that works outside the page: under the operator's public address, or else the one in use."""
    if settings.PUBLIC_URL or request is None:
        return f"{settings.PUBLIC_URL or settings.LISTEN_URL}{path}"
    return request.build_absolute_uri(path)
