from django.http import HttpResponse
from django.urls import path

from memory_gov import urls

urlpatterns = [path("empty", lambda request: HttpResponse()), *urls.urlpatterns]
