from django.urls import path

from memory_gov.notify import views

urlpatterns = [
    path("p/<slug:slug>/notifications/", views.channel_list, name="notifications"),
    path("p/<slug:slug>/notifications/<uuid:channel_id>/", views.channel_detail, name="channel"),
    path("p/<slug:slug>/notifications/<uuid:channel_id>/action/", views.channel_action, name="channel_action"),
]
