"""Reach a server: the one in GRIDPROOF_URL, the `up` on this home, or else a temporary stack.

The heavy imports wait until they are needed, so that a temporary stack's workers start sooner.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import SecretStr

from gridproof.errors import GridproofError, Interrupted, InvalidInput
from gridproof.settings.model import Settings
from services.cli.announcement import announced_url
from workers.runtime import logs
from workers.runtime.supervisor import Supervisor, default_workers

if TYPE_CHECKING:
    from gridproof.client.client import Client

_LOG_BYTES = 5 * 2**20
_FAILED_STARTS = 4


@dataclass(frozen=True)
class Connection:
    client: "Client"
    supervisor: Supervisor | None = None  # of a temporary stack
    log: Path | None = None
    start_workers: Callable[..., None] = lambda **_: None
    """Gives a temporary stack `count` more workers. With `judge`, they run uploaded code."""
    interrupt: Callable[[str], None] | None = None
    """Cancels a temporary stack's job, with a mark that lets the next command go on with it."""

    @property
    def is_temporary(self) -> bool:
        return self.supervisor is not None

    def require_workers(self) -> None:
        """Waiting for workers that cannot start would never end."""
        if self.supervisor and self.supervisor.failed_starts >= _FAILED_STARTS:
            raise GridproofError(
                f"The workers keep failing. The cause is at the end of {self.log}."
            )


def server_url(settings: Settings) -> str | None:
    return settings.url or announced_url(settings.home)


def client_for(settings: Settings, url: str) -> "Client":
    from gridproof.client.client import Client

    token = settings.token or settings.read_token
    return Client(url, token.get_secret_value() if token else None)


@contextmanager
def connect(*, workers: int | None = 0, judge: bool = False) -> Iterator[Connection]:
    """`workers` is how many a temporary stack needs: None for one per core.

    With `judge`, those run uploaded code too.
    """
    settings = Settings.load()
    with ExitStack() as stack:
        if url := server_url(settings):
            yield Connection(stack.enter_context(client_for(settings, url)))
        else:
            yield _start_temporary(stack, settings, workers, judge)


def _start_temporary(
    stack: ExitStack, settings: Settings, workers: int | None, judge: bool
) -> Connection:
    log = _rotated_log(settings)
    log_file = stack.enter_context(log.open("a", encoding="utf-8"))
    logs.configure(settings, log_file)
    supervisor = Supervisor(settings, log_file)

    def start_workers(judge: bool = False, count: int | None = None) -> None:
        supervisor.judge |= judge
        stack.enter_context(supervisor.running(count or default_workers()))

    if workers != 0:  # They take longest to start, and do so while we import the rest.
        start_workers(judge, workers)

    from db.migrate import open_database
    from db.queue import jobs

    # Migrating before the workers get that far spares each of them the import of Alembic.
    database = stack.enter_context(open_database(settings))

    from gridproof.client.client import Client
    from services.api.server import Server, address_of, listen

    token = secrets.token_urlsafe()  # Only this command may use its server.
    private = settings.model_copy(
        update={"token": SecretStr(token), "read_token": None}
        # These are for a lasting server.
        | dict.fromkeys(("audit_every_seconds", "keep_jobs_days", "public_url"))
    )
    listener = stack.enter_context(listen(private, "127.0.0.1", 0))
    stack.enter_context(Server(private, database).in_background(listener))

    def interrupt(job_id: str) -> None:
        with suppress(InvalidInput), database.write() as connection:  # it has just finished
            jobs.cancel(connection, job_id, Interrupted.code)

    client = stack.enter_context(Client(address_of(listener), token))
    return Connection(client, supervisor, log, start_workers, interrupt)


def _rotated_log(settings: Settings) -> Path:
    log = settings.make_home() / "gridproof.log"
    if log.exists() and log.stat().st_size > _LOG_BYTES:
        log.replace(log.with_suffix(".log.1"))
    log.touch(0o600)  # an error in it can quote an upload
    return log
