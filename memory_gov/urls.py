from importlib.util import find_spec

from django.conf import settings
from django.contrib import admin
from django.urls import include, path

from memory_gov.api import api
from memory_gov.server import views

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", views.health, name="health"),
    path("admin/", admin.site.urls),
    *(path("", include(f"{app}.urls")) for app in settings.FEATURE_APPS if find_spec(f"{app}.urls")),
    path("", include("memory_gov.access.urls")),
    path("p/<slug:slug>/", include("lessons.urls")),
    path("p/<slug:slug>/", include("reviews.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
