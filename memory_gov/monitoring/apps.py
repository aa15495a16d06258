from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "memory_gov.monitoring"
