from django.apps import AppConfig


class NotifyConfig(AppConfig):
    name = "memory_gov.notify"
