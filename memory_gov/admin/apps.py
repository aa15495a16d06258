from importlib import import_module

from django.contrib.admin import apps


class AuditBrowserConfig(apps.SimpleAdminConfig):
    """Does not discover other apps' admin modules, so no library can add a page that writes."""

    default_site = "memory_gov.admin.site.AuditSite"

    def ready(self) -> None:
        super().ready()
        import_module("memory_gov.admin.events")
        import_module("memory_gov.admin.records")
