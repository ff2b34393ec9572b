"""Wait for jobs, with a progress bar each and perhaps a time limit, or leave them in the queue."""

import signal
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, NoReturn, TypeAlias

import typer

from gridproof import registry
from gridproof.errors import ApiError
from gridproof.schemas.resources import Job
from services.cli.connection import Connection
from services.cli.terminal import ProgressBars, print_json, printable, progress_bars, remark

_QUIET_SECONDS = 1
_LONG_SECONDS = 30
_WORTH_A_WORKER_SECONDS = 5
_LAST_LOOK_SECONDS = 2
_NO_SERVER = "No server is running. `gridproof up` or `gridproof jobs watch` will do the work."

NoWait: TypeAlias = Annotated[
    bool, typer.Option("--no-wait", help="Print the jobs' ids and exit. See `jobs watch`.")
]


class _TimeIsUp(BaseException):
    """Like KeyboardInterrupt, this is no `Exception`, so that no library catches it."""


class Wait:
    """The jobs that a command is waiting for."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.own: list[Job] = []
        self._seen: dict[str, Job] = {}
        self._began, self._has_advised = time.monotonic(), False
        self._has_added_a_worker = False

    def started(self, job: Job) -> Job:
        """Note a job that this command made. On a temporary stack, it ends with the command."""
        self.own.append(job)
        self._seen[job.id] = job
        return job

    def follow(self, jobs: Sequence[Job]) -> list[Job]:
        """Return the jobs once they have all finished."""
        puzzles = Counter(job.puzzle for job in jobs)

        def show(job: Job) -> None:
            self.show(bars, job, f"{job.puzzle} {job.id}" if puzzles[job.puzzle] > 1 else "")

        with progress_bars() as bars:
            for job in jobs:
                show(job)
            return [self.connection.client.wait(job.id, on_progress=show) for job in jobs]

    def show(self, bars: ProgressBars, job: Job, label: str = "") -> None:
        self._seen[job.id] = job
        self.connection.require_workers()
        self._use_every_core(job)
        if job.instance and time.monotonic() - self._began < _QUIET_SECONDS:
            return  # Most single answers come at once, and need no bar.
        bars.update(
            label or job.puzzle,
            job.done,
            job.total if job.total or job.finished else None,
            fraction=job.progress,
            rate=job.rate,
            eta_seconds=job.eta_seconds,
            note=self._note(job),
        )
        if (job.eta_seconds or 0) > _LONG_SECONDS and _could_sample(job) and not self._has_advised:
            self._has_advised = True
            remark("This will take a while. For a quick look, use --sample N.")

    def _use_every_core(self, job: Job) -> None:
        """A plug-in leaves one worker to other puzzles, so a temporary stack starts one more."""
        is_long = (job.eta_seconds or 0) > _WORTH_A_WORKER_SECONDS
        is_held_back = job.kind in ("solve", "audit") and job.puzzle not in registry.BUILTIN
        if is_long and is_held_back and not self._has_added_a_worker:
            self._has_added_a_worker = True
            self.connection.start_workers(count=1)

    def _note(self, job: Job) -> str:
        if job.waiting:
            starting = self.connection.is_temporary and job.waiting.code == "no_workers"
            return "The workers are starting." if starting else printable(job.waiting.message)
        return "" if job.state in ("running", "succeeded") else job.state

    def leave(self, advice: str) -> None:
        """Say what becomes of each job. Only the server knows, so it is asked once more."""
        client, interrupt = self.connection.client, self.connection.interrupt
        if interrupt:
            for job in self.own:
                interrupt(job.id)
        try:
            with _time_limit(_LAST_LOOK_SECONDS):
                jobs = [job if job.finished else client.job(job.id) for job in self._seen.values()]
        except (_TimeIsUp, ApiError):
            remark("The server does not answer. It keeps every job that it has accepted.")
            remark(_to_follow(self._seen))
            return
        for job in jobs:
            done = f", with {job.done:,} of {job.total:,} done" if job.total else ""
            state = (job.verdict or job.state) if job.finished else "unfinished"
            remark(f"Job {job.id} ({job.puzzle}): {state}{done}.")
        if ids := [job.id for job in jobs if not job.finished]:
            remark(_NO_SERVER if interrupt else "The server goes on.")
            remark(_to_follow(ids))
        elif any(job.state == "cancelled" for job in jobs):
            remark(advice or "`gridproof jobs retry JOB` goes on with a cancelled job.")
        elif not jobs:
            remark(_to_follow([]))


@contextmanager
def waiting(connection: Connection, timeout: float | None, advice: str = "") -> Iterator[Wait]:
    """Ctrl-C or the timeout ends the block, and with it the command. A server's jobs go on.

    `advice` says how to go on with the jobs of a temporary stack, which are cancelled.
    """
    wait = Wait(connection)
    try:
        with _time_limit(timeout):
            yield wait
    except (KeyboardInterrupt, _TimeIsUp) as cause:
        timed_out = isinstance(cause, _TimeIsUp)
        remark(f"Stopped waiting after {timeout:g} s (--timeout)." if timed_out else "Interrupted.")
        wait.leave(advice)
        raise typer.Exit(1 if timed_out else 130) from None


def detach(connection: Connection, jobs: Sequence[Job], as_json: bool, status: int = 0) -> NoReturn:
    """End a command that was given `--no-wait`."""
    if as_json:
        print_json(jobs)
    else:
        for job in jobs:
            print(job.id)
    if jobs and connection.is_temporary:
        remark(_NO_SERVER)
    raise typer.Exit(status)


def exit_code(jobs: Sequence[Job]) -> int:
    """Say what became of each job that did not run to its end, and return 0 if all passed."""
    for job in jobs:
        if job.finished and job.state != "succeeded":
            cause = f" {printable(job.error)}" if job.error else ""
            remark(f"Job {job.id} {job.state}.{cause}")
            remark(f"To go on with it: gridproof jobs retry {job.id}")
    return int(any(job.verdict != "passed" for job in jobs))


def _to_follow(ids: Collection[str]) -> str:
    if ids:
        return f"To follow: gridproof jobs watch {' '.join(ids)}"
    return "If the server has made a job, `gridproof jobs` lists it."


def _could_sample(job: Job) -> bool:
    """Whether a job tries a whole range, of which a sample would be quicker."""
    is_range = job.kind != "grade" and not (job.stored or job.damaged or job.instance)
    return is_range and not job.sampled


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    """A signal ends any request, even one that a server keeps alive without ever answering."""

    def ring(*_: object) -> NoReturn:
        raise _TimeIsUp

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
