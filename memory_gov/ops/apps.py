from django.apps import AppConfig


class OpsConfig(AppConfig):
    name = "memory_gov.ops"
