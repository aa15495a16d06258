"""Logs and metrics. With DEBUG off Django logs nothing to the console unless it is told to."""

from django.core.exceptions import ImproperlyConfigured

from memory_gov.settings import environment as env


def _one_of(name: str, default: str, *others: str) -> str:
    value = env.text(name, default).lower()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be one of {', '.join([default, *others])}, not {value!r}.")
    return value


_FORMAT = _one_of("MEMORY_GOV_LOG_FORMAT", "text", "json")
_LEVEL = _one_of("MEMORY_GOV_LOG_LEVEL", "warning", "info", "error").upper()

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "memory_gov.monitoring.logs.TextFormatter"},
        "json": {"()": "memory_gov.monitoring.logs.JsonFormatter"},
    },
    "filters": {
        "without_paths": {"()": "memory_gov.monitoring.logs.WithoutPaths"},
        "worker_deaths": {"()": "memory_gov.monitoring.logs.WorkerDeaths"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": _FORMAT}},
    # Libraries stay at warnings: at `info`, httpx would log the addresses of webhooks, which are secrets.
    "root": {"handlers": ["console"], "level": "ERROR" if _LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["without_paths"]},
        "uvicorn.error": {"level": "INFO", "filters": ["worker_deaths"]},
        **{package: {"level": _LEVEL} for package in ("memory_gov", "reviews", "lessons")},
    },
}

METRICS_TOKEN = env.text("MEMORY_GOV_METRICS_TOKEN")
if 0 < len(METRICS_TOKEN) < 16:
    raise ImproperlyConfigured("MEMORY_GOV_METRICS_TOKEN must have at least 16 characters.")
