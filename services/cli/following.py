"""Follow jobs to their end with a progress bar each, or leave them in the queue."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, NoReturn, TypeAlias

import typer

from gridproof.schemas.resources import Job
from services.cli.connection import Connection
from services.cli.terminal import ProgressBars, print_json, printable, progress_bars, remark

NoWait: TypeAlias = Annotated[
    bool, typer.Option("--no-wait", help="Print the jobs' ids and exit. See `jobs watch`.")
]


def detach(connection: Connection, jobs: Sequence[Job], as_json: bool, status: int = 0) -> NoReturn:
    """End a command that was given `--no-wait`."""
    if as_json:
        print_json(jobs)
    else:
        for job in jobs:
            print(job.id)
    if jobs and connection.is_temporary:
        remark("No server is running. `gridproof up` or `gridproof jobs watch` will do the work.")
    raise typer.Exit(status)


def follow(connection: Connection, jobs: Sequence[Job]) -> list[Job]:
    puzzles = Counter(job.puzzle for job in jobs)

    def show(job: Job) -> None:
        label = job.puzzle if puzzles[job.puzzle] == 1 else f"{job.puzzle} {job.id}"
        show_progress(connection, bars, job, label)

    with progress_bars() as bars:
        for job in jobs:
            show(job)
        return [connection.client.wait(job.id, on_progress=show) for job in jobs]


def show_progress(connection: Connection, bars: ProgressBars, job: Job, label: str = "") -> None:
    connection.require_workers()
    if job.waiting:
        starting = connection.is_temporary and job.waiting.code == "no_workers"
        note = "The workers are starting." if starting else printable(job.waiting.message)
    else:
        note = "" if job.state in ("running", "succeeded") else job.state
    bars.update(
        label or job.puzzle,
        job.done,
        job.total if job.total or job.finished else None,
        fraction=job.progress,
        rate=job.rate,
        eta_seconds=job.eta_seconds,
        note=note,
    )


@contextmanager
def interruptible(connection: Connection, own: Sequence[Job], advice: str = "") -> Iterator[None]:
    """On Ctrl-C a server's jobs go on. A temporary stack's are cancelled, as it ends with us."""
    try:
        yield
    except KeyboardInterrupt:
        if connection.interrupt:
            for job in own:
                connection.interrupt(job.id)
            remark(f"Interrupted. {advice}".strip())
        else:
            remark("Interrupted. The server goes on: see `gridproof jobs`.")
        raise typer.Exit(130) from None


def exit_code(jobs: Sequence[Job]) -> int:
    """Say what became of each job that did not run to its end, and return 0 if all passed."""
    for job in jobs:
        if job.finished and job.state != "succeeded":
            cause = f" {printable(job.error)}" if job.error else ""
            remark(f"Job {job.id} {job.state}.{cause}")
            remark(f"To go on with it: gridproof jobs retry {job.id}")
    return int(any(job.verdict != "passed" for job in jobs))
