from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse

from memory_gov.core.errors import Forbidden


class AuditSite(admin.AdminSite):
    site_header = site_title = "memory-gov audit"
    index_title = "Everything here is read-only"

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.disable_action("delete_selected")

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_authenticated and request.user.is_active and request.user.projects().exists()

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one way to sign in, with its lock-outs and second factors, and it is not here."""
        if request.user.is_authenticated:
            raise Forbidden("You are not a member of any project.")
        return redirect_to_login(request.GET.get("next", "/admin/"))
