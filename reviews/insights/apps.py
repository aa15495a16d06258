from django.apps import AppConfig


class InsightsConfig(AppConfig):
    name = "reviews.insights"
