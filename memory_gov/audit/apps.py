from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.module_loading import autodiscover_modules


class AuditConfig(AppConfig):
    name = "memory_gov.audit"
    verbose_name = "Audit"

    def ready(self) -> None:
        from memory_gov.audit import triggers

        autodiscover_modules("verbs")
        pre_migrate.connect(triggers.before_migrating, sender=self)
        post_migrate.connect(triggers.after_migrating, sender=self)
        checks.register(triggers.check_installed, checks.Tags.database)
