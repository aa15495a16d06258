from django.apps import AppConfig


class DeskConfig(AppConfig):
    name = "reviews.desk"
    verbose_name = "Review desk"
