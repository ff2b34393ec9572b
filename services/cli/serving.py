"""The commands that run until they are stopped: up, api and worker."""

import logging
import signal
import sys
import threading
from contextlib import ExitStack
from typing import Annotated, TypeAlias

import typer

from db.errors import StoreRefused, StoreUnavailable
from db.migrate import open_database
from gridproof.client.sign_in import sign_in_file
from gridproof.errors import GridproofError
from gridproof.judge.workspace import require_sandbox
from gridproof.settings.model import Settings, warn_of_unknown_variables
from services.cli.announcement import announced
from workers.queue.duties import Duty
from workers.queue.scheduler import Scheduler
from workers.queue.upkeep import Replayer
from workers.runtime import logs
from workers.runtime.supervisor import Supervisor, default_workers

log = logging.getLogger(__name__)

Host: TypeAlias = Annotated[str, typer.Option(help="Anything but loopback needs a token.")]
Port: TypeAlias = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Workers: TypeAlias = Annotated[
    int | None,
    typer.Option(min=1, max=256, metavar="N", help="Processes. Default: one per core, up to 8."),
]
Judge: TypeAlias = Annotated[
    bool, typer.Option("--judge", help="Also run uploaded solutions, in the sandbox.")
]

app = typer.Typer(rich_markup_mode=None)


@app.command()
def up(
    host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = None, judge: Judge = False
) -> None:
    """Run the API, the dashboard and workers on this machine."""
    _run_until_stopped(workers or default_workers(), judge, (host, port))


@app.command()
def api(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the API and the dashboard, without workers."""
    _run_until_stopped(workers=0, judge=False, address=(host, port))


@app.command()
def worker(workers: Workers = None, judge: Judge = False) -> None:
    """Run workers, without an API."""
    _run_until_stopped(workers or default_workers(), judge, address=None)


def _run_until_stopped(workers: int, judge: bool, address: tuple[str, int] | None) -> None:
    """A start during an outage waits for its end, since nobody may be there to try again."""
    if judge:
        require_sandbox()
    settings, stop, causes = Settings.load(quiet=True), threading.Event(), set()
    logs.configure(settings)
    warn_of_unknown_variables()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    while not stop.is_set():
        try:
            if address:
                _serve(*address, workers, judge, settings, stop)
            else:
                _work(workers, judge, settings, stop)
        except StoreRefused:
            raise
        except StoreUnavailable as error:
            if str(error) not in causes:
                causes.add(str(error))
                log.warning("Waiting to start. %s", error)
            stop.wait(1)


def _work(workers: int, judge: bool, settings: Settings, stop: threading.Event) -> None:
    with (
        open_database(settings) as database,
        Supervisor(settings, judge=judge).running(workers),
        Scheduler(database, settings).running(),
    ):
        stop.wait()
        log.info("Draining.")


def _serve(
    host: str, port: int, workers: int, judge: bool, settings: Settings, stop: threading.Event
) -> None:
    # The API takes longer to import than all the rest, and `gridproof worker` does not need it.
    from services.api.server import Server, address_of, listen

    with ExitStack() as stack:
        listener = stack.enter_context(listen(settings, host, port))
        database = stack.enter_context(open_database(settings))
        stack.enter_context(Supervisor(settings, judge=judge).running(workers))
        server, url = Server(settings, database), address_of(listener)
        home, key = settings.make_home(), server.context.auth.local_key
        file = key and stack.enter_context(sign_in_file(url, key))
        stack.enter_context(server.in_background(listener, stop.set))
        # The temporary stack of a single command starts no jobs of its own, so this is done here.
        replayer = Replayer(server.context.submitter, server.context.catalogue)
        stack.enter_context(Duty("replay", 1, replayer.submit_due))
        if workers:
            stack.enter_context(announced(home, url))
        print(f"gridproof is at {url} (Ctrl-C stops it)", flush=True)
        if file:  # Others may be able to read a log, so only a terminal is shown the key.
            link = file.read_text().strip() if sys.stdout.isatty() else f"the link in {file}"
            print(f"If your browser asks you to sign in, open {link}", flush=True)
        stop.wait()
        if server.has_ended:
            raise GridproofError("The API stopped by itself. The log above says why.")
        log.info("Draining.")
