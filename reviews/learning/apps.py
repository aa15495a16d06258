from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "reviews.learning"
    label = "learning"
