"""The commands that run until they are stopped: up, api and worker."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Annotated, TypeAlias

import typer

from db.errors import StoreRefused, StoreUnavailable
from db.migrate import open_database
from gridproof.settings import Settings
from services.api.server import Server, address_of, listen
from services.cli.announcement import announced
from workers.queue.scheduler import Scheduler
from workers.runtime import logs
from workers.runtime.supervisor import Supervisor, default_workers

log = logging.getLogger(__name__)

Host: TypeAlias = Annotated[str, typer.Option(help="Anything but loopback needs a token.")]
Port: TypeAlias = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Workers: TypeAlias = Annotated[
    int | None,
    typer.Option(min=1, max=256, metavar="N", help="Processes. Default: one per core, up to 8."),
]

app = typer.Typer(rich_markup_mode=None)


@app.command()
def up(host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = None) -> None:
    """Run the API, the dashboard and workers on this machine."""
    _run_until_stopped(partial(_serve, host, port, workers or default_workers()))


@app.command()
def api(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the API and the dashboard, without workers."""
    _run_until_stopped(partial(_serve, host, port, 0))


@app.command()
def worker(workers: Workers = None) -> None:
    """Run workers, without an API."""
    _run_until_stopped(partial(_work, workers or default_workers()))


def _run_until_stopped(run: Callable[[Settings, threading.Event], None]) -> None:
    """A start during an outage waits for its end, because there may be nobody to start again."""
    settings, stop, cause = Settings.load(), threading.Event(), None
    logs.configure(settings)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    while not stop.is_set():
        try:
            run(settings, stop)
        except StoreRefused:
            raise
        except StoreUnavailable as error:
            if cause != str(error):
                cause = str(error)
                log.warning("Waiting to start. %s", cause)
            stop.wait(1)


def _work(workers: int, settings: Settings, stop: threading.Event) -> None:
    with (
        open_database(settings) as database,
        Supervisor(settings).running(workers),
        Scheduler(database, settings).running(),
    ):
        stop.wait()
        log.info("Draining.")


def _serve(host: str, port: int, workers: int, settings: Settings, stop: threading.Event) -> None:
    with ExitStack() as stack:
        listener = stack.enter_context(listen(settings, host, port))
        database = stack.enter_context(open_database(settings))
        stack.enter_context(Supervisor(settings).running(workers))
        stack.enter_context(Server(settings, database).in_background(listener, on_exit=stop.set))
        url = address_of(listener)
        if workers:
            stack.enter_context(announced(settings.make_home(), url))
        print(f"gridproof is at {url} (Ctrl-C stops it)", flush=True)
        stop.wait()
        log.info("Draining.")
