"""Log lines. Pass structured values as `extra={"fields": {...}}`. Imported by the settings, so it imports no model."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str] = ContextVar("request_id", default="")


def route_of(request: Any) -> str:
    """What a log names in place of the path, which can hold a one-time link's token, and whose values have no bound."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "other"


class WithoutPaths(logging.Filter):
    """Django reports a failed request as "<reason>: <path>"."""

    def filter(self, record: logging.LogRecord) -> bool:
        request = getattr(record, "request", None)
        if request and record.msg == "%s: %s" and isinstance(record.args, tuple):
            record.args = (record.args[0], route_of(request))
        return True


class WorkerDeaths(logging.Filter):
    """uvicorn reports a dead worker at `info`, among its greetings. Keep that one line, as a warning."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno == logging.INFO and record.getMessage().endswith("] died"):
            record.levelno, record.levelname = logging.WARNING, "WARNING"
        return record.levelno >= logging.getLogger().level


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    current = request_id.get() or getattr(getattr(record, "request", None), "id", "")
    return ({"request_id": current} if current else {}) | getattr(record, "fields", {})


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        pairs = "".join(f" {name}={value}" for name, value in _fields(record).items())
        return f"{_time(record)} {record.levelname} {record.name} {record.message}{pairs}"
