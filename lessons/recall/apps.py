from django.apps import AppConfig


class RecallConfig(AppConfig):
    name = "lessons.recall"
    label = "recall"

    def ready(self) -> None:
        from lessons.recall import checks, signals  # noqa: F401
