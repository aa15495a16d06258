"""The health route, and the answers for requests that reach no view."""

import sys

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse

from memory_gov.core.errors import NotFound, Refusal, Unreadable
from memory_gov.core.middleware import as_refusal, show


class Failure(Refusal):
    status = 500
    title = "Something went wrong"


def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return show(request, Unreadable("This server does not know that host name. Set MEMORY_GOV_URL to its address."))
    return show(request, as_refusal(exception) or Unreadable("The request could not be read."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show(request, NotFound("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    # Middleware can meet a missing database too, as when it saves a session.
    error = sys.exception()
    refusal = as_refusal(error) if isinstance(error, Exception) else None
    return show(request, refusal or Failure("The server failed while answering. Its log says why."))
