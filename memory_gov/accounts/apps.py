from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "memory_gov.accounts"

    def ready(self) -> None:
        import_module("memory_gov.accounts.signals")
