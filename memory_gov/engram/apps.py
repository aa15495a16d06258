from django.apps import AppConfig


class EngramConfig(AppConfig):
    name = "memory_gov.engram"
    verbose_name = "Engram protocol"
