from django.urls import path

from reviews.insights import views

urlpatterns = [path("p/<slug:slug>/insights/", views.insights, name="insights")]
