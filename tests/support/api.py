"""The real API in a thread of the test's process, with its shards run by hand or in a thread.

It starts in a tenth of a second. Use a `Stack` only where processes or the broker are the subject.
"""

import logging
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from sqlalchemy import select

from db import schema
from db.errors import LeaseLost
from db.migrate import open_database
from db.queue import shards
from gridproof import Client
from gridproof.errors import GridproofError
from gridproof.settings.model import Settings
from services.api.server import Server, address_of, listen
from tests.support.templates import put_empty_store
from workers.queue import running

_WAITING = select(schema.shards.c.id).where(schema.shards.c.state.in_(["pending", "published"]))


class Api:
    """Keyword arguments are settings. Jobs stay queued until `work`, `finish` or `working`.

    `http` and `client` carry the token, if there is one. For a plug-in, set GRIDPROOF_PUZZLE_PATH
    in the environment, as `tests.support.plugins.put_on_path` does.
    """

    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.settings = Settings(**{"home": self.folder / "home"} | settings)
        self._working = threading.Lock()

    def __enter__(self):
        with ExitStack() as opened:
            enter, token = opened.enter_context, self.settings.token
            token = token and token.get_secret_value()
            put_empty_store(self.settings)
            self.database = enter(open_database(self.settings))
            listener = enter(listen(self.settings, "127.0.0.1", 0))
            self.url, self.port = address_of(listener), listener.getsockname()[1]
            self.server = Server(self.settings, self.database)
            enter(self.server.in_background(listener))
            options = {"timeout": 60, "trust_env": False, "verify": False}
            self.http = enter(httpx.Client(base_url=self.url, headers=bearer(token), **options))
            self.client = enter(Client(self.url, token))
            self.http.get("/healthz").raise_for_status()
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_):
        self._opened.close()

    def new_token(self, name, role):
        """Create a named token, and return the headers that carry it."""
        created = self.http.post("/v1/tokens", json={"name": name, "role": role})
        return bearer(created.raise_for_status().json()["token"])

    def sql(self, statement):
        with self.database.write() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else result.rowcount

    def work(self):
        """Run shards, oldest first, until none is waiting."""
        with self._working:
            while claim := self._claim():
                with suppress(LeaseLost):  # The job was cancelled meanwhile.
                    self._run(claim)

    def finish(self, job):
        """Run a job, which must succeed, and return its report."""
        self.work()
        done = self.client.job(getattr(job, "id", job))
        assert done.state == "succeeded", done
        return self.client.report(done.id)

    @contextmanager
    def working(self):
        """Run shards as they come, for calls that wait, such as `client.answer`."""
        stop = threading.Event()

        def keep_working():
            while not stop.wait(0.02):
                self.work()

        thread = threading.Thread(target=keep_working)
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()

    def _claim(self):
        with self.database.read() as connection:
            shard_id = connection.scalar(_WAITING.order_by(schema.shards.c.id).limit(1))
        if shard_id is None:
            return None
        with self.database.write() as connection:
            return shards.claim(connection, shard_id, "test", 600)

    def _run(self, claim):
        try:
            running.run(self.database, self.settings, claim, checkpoint=lambda: None)
        except LeaseLost:
            raise
        except Exception as error:
            logging.getLogger(__name__).exception("The shard failed.")
            code = error.code if isinstance(error, GridproofError) else "error"
            with self.database.write() as connection:
                shards.fail(connection, claim, code, str(error), 1)


def bearer(token):
    return {"Authorization": f"Bearer {token}" if token else ""}
