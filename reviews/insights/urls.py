from django.urls import path

from reviews.insights import views
from reviews.views import reverting

urlpatterns = [
    path("p/<slug:slug>/insights/", views.insights, name="insights"),
    path("p/<slug:slug>/memories/<uuid:memory_id>/retract/", reverting.revert, name="retract"),
    path("p/<slug:slug>/memories/<uuid:memory_id>/roll-back/<int:number>/", reverting.revert, name="roll_back"),
]
