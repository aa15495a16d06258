from django.apps import AppConfig


class RecallReviewsConfig(AppConfig):
    name = "reviews.recall"
    label = "recall_reviews"
