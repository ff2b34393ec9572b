import io
import json
import logging
import threading

import pytest

from gridproof.settings.model import Settings
from workers.runtime import logs


@pytest.fixture
def lines(monkeypatch):
    """The log as a server configures it, with everything put back afterwards."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    stream = io.StringIO()
    logs.configure(Settings(token="hunter2"), stream)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.captureWarnings(False)


def test_a_threads_death_is_logged_without_secrets(lines):
    thread = threading.Thread(target=int, args=["hunter2"], name="api")
    thread.start()
    thread.join()
    (line,) = lines()
    assert line["message"].startswith("The api thread died.")
    assert line["message"].endswith("with base 10: '***'")


def test_fields_are_redacted_too(lines):
    logging.getLogger("services").warning("GET", extra={"fields": {"path": "/hunter2", "ms": 3}})
    (line,) = lines()
    assert (line["path"], line["ms"]) == ("/***", 3)
