from django.urls import include, path

from reviews.desk.views import assigning, bulk, comments, live

in_project = [
    path("queue/changes/", live.changes, name="queue_changes"),
    path("queue/bulk/", bulk.bulk, name="bulk"),
    path("proposals/<uuid:proposal_id>/assignee/", assigning.assign_proposal, name="assign_proposal"),
    path("proposals/<uuid:proposal_id>/comments/", comments.on_proposal, name="comment_on_proposal"),
    path("cases/<int:case_id>/assignee/", assigning.assign_case, name="assign_case"),
    path("cases/<int:case_id>/comments/", comments.on_case, name="comment_on_case"),
]

urlpatterns = [path("p/<slug:slug>/", include(in_project))]
