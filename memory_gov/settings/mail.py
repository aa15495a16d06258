"""E-mail and webhooks."""

from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from memory_gov.settings import environment as env

_SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


def _smtp(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        port = parts.port or _SMTP_PORTS[parts.scheme]
        readable = parts.scheme in _SMTP_PORTS and parts.hostname and not (parts.path.strip("/") or parts.query)
    except (KeyError, ValueError):
        readable = False
    if not readable:  # The value is not quoted, since it may hold a password.
        raise ImproperlyConfigured(
            "MEMORY_GOV_SMTP_URL must look like smtp://user:password@mail.example.com:587, or start with smtps:// "
            "or smtp+plain://. Percent-encode any / ? or # in the password."
        )
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    return {"scheme": parts.scheme, "host": parts.hostname, "port": port, "user": user, "password": password}


def _networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(item, strict=False) for item in env.items(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list addresses or ranges such as 10.2.0.0/16: {error}.") from None


MAIL_IS_SET_UP = bool(env.text("MEMORY_GOV_SMTP_URL"))
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if MAIL_IS_SET_UP else 'dummy'}.EmailBackend"
EMAIL_TIMEOUT = 15
if MAIL_IS_SET_UP:
    _server = _smtp(env.text("MEMORY_GOV_SMTP_URL"))
    EMAIL_HOST, EMAIL_PORT = _server["host"], _server["port"]
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _server["user"], _server["password"]
    EMAIL_USE_TLS, EMAIL_USE_SSL = _server["scheme"] == "smtp", _server["scheme"] == "smtps"
    DEFAULT_FROM_EMAIL = env.text("MEMORY_GOV_MAIL_FROM")
    if "@" not in DEFAULT_FROM_EMAIL:
        raise ImproperlyConfigured("MEMORY_GOV_MAIL_FROM must be the sender's address, such as gov@example.com.")

WEBHOOK_NETWORKS = _networks("MEMORY_GOV_WEBHOOK_NETWORKS")
