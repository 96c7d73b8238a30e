"""Logs: one JSON object a line, on standard error."""

import json
import logging
import os
import re
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Eigenlink logs no key or token, but gunicorn quotes a request that it can't read or answer.
_SECRET = re.compile(r"""(\b(?:key=|token=|bearer +|sk_))[^\s&'"]+""", re.IGNORECASE)


class JsonFormatter(logging.Formatter):
    """A record's `extra={"fields": {...}}` become members of its object."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _without_secrets(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            line["request_id"] = current
        if record.exc_info:
            line["traceback"] = _without_secrets(self.formatException(record.exc_info))
        return json.dumps(line)


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("eigenlink").setLevel(os.environ.get("EIGENLINK_LOG_LEVEL", "info").upper())


def _without_secrets(text: str) -> str:
    return _SECRET.sub(r"\1...", text)
