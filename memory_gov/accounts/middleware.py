from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

from memory_gov.core.errors import Unreadable
from memory_gov.core.middleware import Handler, show, wants_json

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# Browsers apply form-action to redirects too, and an identity provider redirects to hosts that we cannot know.
PAGES_THAT_LEAD_TO_THE_PROVIDER = ("account_login", "account", "openid_connect_login")


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not response.get("Content-Type", "").startswith("application/json"):
            page = request.resolver_match and request.resolver_match.url_name
            leaves = settings.OIDC_NAME and page in PAGES_THAT_LEAD_TO_THE_PROVIDER
            response.setdefault("Content-Security-Policy", POLICY if leaves else f"{POLICY}; form-action 'self'")
        return response

    return middleware


def behind_proxy(get_response: Handler) -> Handler:
    """Names the cause of what would otherwise be an endless redirect to https."""
    if not settings.SECURE_SSL_REDIRECT:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        ignored = request.META.get("HTTP_X_FORWARDED_PROTO") == "https" and not request.is_secure()
        if ignored and not wants_json(request):
            proxy = request.META.get("REMOTE_ADDR")
            return show(request, Unreadable(f"The proxy at {proxy} is not listed in MEMORY_GOV_TRUSTED_PROXIES."))
        return get_response(request)

    return middleware
