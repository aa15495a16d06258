from django.urls import path

from memory_gov.monitoring import views

urlpatterns = [path("readyz", views.ready, name="ready"), path("metrics", views.metrics, name="metrics")]
