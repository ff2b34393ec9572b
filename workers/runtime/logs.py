"""One line per event, with job and shard ids and without secrets: JSON, or text on a terminal."""

import json
import logging
import sys
import threading
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TextIO

from gridproof.settings.model import Settings

_CONTEXT = ("job", "shard", "attempt")

#: The HTTP request being served, which every line logged on its behalf names.
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure(settings: Settings, stream: TextIO | None = None, **context: str) -> None:
    """`context` is added to every line."""
    stream = stream or sys.stderr
    as_json = settings.log_format == "json" if settings.log_format else not stream.isatty()
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_Formatter(settings, as_json, context))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk under the log must not make more noise.
    for package in ("db", "gridproof", "services", "workers"):
        logging.getLogger(package).setLevel(logging.INFO)
    threading.excepthook = _log_death_of_thread


def _log_death_of_thread(death: threading.ExceptHookArgs) -> None:
    """Python's own hook writes straight to stderr, where nothing blanks out secrets."""
    name = death.thread.name if death.thread else "unknown"
    logging.getLogger(__name__).critical("The %s thread died.", name, exc_info=death.exc_value)


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings, as_json: bool, context: dict[str, str]) -> None:
        super().__init__()
        self._settings, self._as_json, self._context = settings, as_json, context

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC)
        message = self._settings.redact(super().format(record))
        ids = self._context | {key: vars(record)[key] for key in _CONTEXT if key in vars(record)}
        ids |= vars(record).get("fields", {})  # The access log has further fields.
        if serving := request_id.get():
            ids["request_id"] = serving
        # A field may hold a request's path, in which a client may have put its token.
        ids = {k: self._settings.redact(v) if isinstance(v, str) else v for k, v in ids.items()}
        if self._as_json:
            head = {"time": moment.isoformat(timespec="milliseconds"), "logger": record.name}
            return json.dumps(head | {"level": record.levelname.lower(), "message": message} | ids)
        fields = "".join(f" {key}={value}" for key, value in ids.items())
        return f"{moment.astimezone():%H:%M:%S} {record.levelname:<7} {message}{fields}"
