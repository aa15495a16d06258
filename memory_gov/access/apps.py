from django.apps import AppConfig


class AccessConfig(AppConfig):
    name = "memory_gov.access"
    verbose_name = "Access"
