import logging
import random
import re
import time

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from memory_gov.core import parking
from memory_gov.core.middleware import Handler
from memory_gov.monitoring import tally
from memory_gov.monitoring.logs import request_id, route_of

logger = logging.getLogger("memory_gov.requests")

PROBES = frozenset({"/healthz", "/readyz", "/metrics"})
METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_usable_id = re.compile(r"[\w.-]{1,64}", re.ASCII).fullmatch


def observe(get_response: Handler) -> Handler:
    """Gives each request an id, and logs and counts it if the operator has asked for that."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path in PROBES:
            # Load balancers call these by address. They build no link, so the host name cannot be abused.
            request.META["HTTP_HOST"] = "localhost"
            return get_response(request)
        given = request.META.get("HTTP_X_REQUEST_ID")
        name = request.id = given if given and _usable_id(given) else f"{random.getrandbits(64):016x}"  # type: ignore[attr-defined]
        token, start = request_id.set(name), time.perf_counter()
        try:
            response = get_response(request)
            response["X-Request-ID"] = name
            if settings.METRICS_TOKEN or logger.isEnabledFor(logging.INFO):
                _report(request, response, time.perf_counter() - start)
        finally:
            request_id.reset(token)
        return response

    return middleware


def _report(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    route = route_of(request)
    method = request.method if request.method in METHODS else "other"
    is_replay = parking.is_replay(request)
    if settings.METRICS_TOKEN and not is_replay:
        tally.count(method, route, response.status_code, seconds)
    if logger.isEnabledFor(logging.INFO):
        project, actor = getattr(request, "project", None), getattr(request, "actor", None)
        fields = {
            "method": method,
            "route": route,
            "status": response.status_code,
            "ms": round(seconds * 1000, 1),
            "client": request.META.get("REMOTE_ADDR"),
            "project": project and project.slug,
            "actor": actor and actor.ref,
            "key": actor and actor.key and actor.key.prefix,
            "woken": is_replay or None,
        }
        logger.info("request", extra={"fields": {name: value for name, value in fields.items() if value is not None}})
