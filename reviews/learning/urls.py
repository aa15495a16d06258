from django.urls import include, path

from reviews.learning.views import corrections, episodes, overview, rule_files, suggestions

pages = [
    path("", overview.overview, name="learning"),
    path("episodes/", episodes.episode_list, name="episodes"),
    path("episodes/<uuid:episode_id>/", episodes.episode_detail, name="episode"),
    path("suggestions/", suggestions.work_list, name="works"),
    path("suggestions/<uuid:work_id>/", suggestions.work_detail, name="work"),
    path("suggestions/<uuid:work_id>/review/", suggestions.review, name="work_review"),
    path("drafts/<uuid:draft_id>/", suggestions.decide, name="draft_decide"),
    path("corrections/", corrections.recurring_corrections, name="recurring_corrections"),
    path("rules/", rule_files.rule_files, name="rule_files"),
    path("rules/propose/", rule_files.propose_rules, name="rules_propose"),
    path("rules/lessons.md", rule_files.download_lessons, name="rules_download"),
]

urlpatterns = [path("p/<slug:slug>/learning/", include(pages))]
