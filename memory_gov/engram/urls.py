from django.urls import path
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from memory_gov.api import api as main_api
from memory_gov.core.errors import Refusal
from memory_gov.engram.api import router

api = NinjaAPI(
    title="Engram protocol", auth=main_api.auth, parser=main_api.parser, urls_namespace="engram", docs_url=None
)
api.add_router("", router)
for kind in (Refusal, ValidationError, AuthenticationError, HttpError):
    api.add_exception_handler(kind, main_api.on_exception)

urlpatterns = [path("v1/", api.urls)]
