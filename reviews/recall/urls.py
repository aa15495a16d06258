from django.urls import path

from reviews.recall import views

urlpatterns = [
    path("p/<slug:slug>/search/", views.search_page, name="search"),
    path("p/<slug:slug>/search/agent-view/", views.agent_view, name="agent_view"),
    path("p/<slug:slug>/proposals/<uuid:proposal_id>/look-alikes/", views.look_alike_list, name="look_alikes"),
    path("p/<slug:slug>/proposals/<uuid:proposal_id>/replace/", views.replace, name="replace"),
]
