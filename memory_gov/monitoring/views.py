from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from memory_gov.audit.models import Chain
from memory_gov.core.errors import NotFound, Unauthenticated


@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    """A database that cannot be read becomes a 503 on the way out, as for any other route."""
    Chain.objects.exists()
    return JsonResponse({"status": "ready"})


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise NotFound("Metrics are off. Set MEMORY_GOV_METRICS_TOKEN to turn them on.")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        raise Unauthenticated("Send MEMORY_GOV_METRICS_TOKEN in the header `Authorization: Bearer <token>`.")
    # Imported here so that a server without metrics does not pay for them at each start.
    from prometheus_client import generate_latest

    from memory_gov.monitoring.metrics import Metrics

    return HttpResponse(generate_latest(Metrics()), content_type="text/plain; version=0.0.4; charset=utf-8")
