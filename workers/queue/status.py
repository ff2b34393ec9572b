"""A job as users see it: its progress, the reason if it cannot move, and what it has found."""

import time
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db.queue import fleet, jobs
from db.queue.fleet import WorkerRow
from db.queue.jobs import JobRow
from db.schema import OPEN_JOB
from gridproof.findings.progress import eta_seconds
from gridproof.findings.reports import Timings
from gridproof.schemas.resources import Job, Reason
from workers.kinds.table import KINDS

_PAUSED = "The queue is paused. An admin can resume it with `gridproof queue resume`."


def views(connection: Connection, rows: Sequence[JobRow], broker_error: str | None) -> list[Job]:
    if not any(job.state in OPEN_JOB for job in rows):
        return list(map(view, rows))
    workers, common = fleet.alive(connection), None
    if fleet.is_paused(connection):
        common = Reason(code="paused", message=_PAUSED)
    elif broker_error:
        common = Reason(code="broker_unreachable", message=broker_error)
    return [
        view(job, (common or _why_waiting(job, workers)) if job.state in OPEN_JOB else None)
        for job in rows
    ]


def view(job: JobRow, waiting: Reason | None = None) -> Job:
    """A `Job` takes its other fields from the columns of the same name, and from its kind."""
    succeeded, moving = job.state == "succeeded", job.state == "running" and waiting is None
    rate = job.done / job.active_seconds if job.active_seconds > 0 else None
    derived = {
        "verdict": job.verdict if succeeded else None,
        "progress": 1.0 if succeeded else round(job.cost_done / (job.cost or 1), 4),
        "rate": rate and round(rate, 1 if rate >= 1 else 4),
        "eta_seconds": eta_seconds(job.active_seconds, job.cost_done, job.cost) if moving else None,
        "waiting": waiting,
        "needs_attention": jobs.needs_attention(job),
    }
    return Job.model_validate(KINDS[job.kind].describe(job) | job._asdict() | derived)


def findings_of(job: JobRow) -> Any:
    """Those of the shards that are committed so far."""
    model = KINDS[job.kind].findings_model
    return model.from_json(job.findings) if job.findings else model(expected=job.total)


def report_of(job: JobRow, connection: Connection | None = None) -> BaseModel:
    """With a connection, it also says what has become of the findings since."""
    kind, findings = KINDS[job.kind], findings_of(job)
    end = job.finished_at or time.time()
    start = job.started_at or end
    common = findings.summary() | {
        "job": job.id,
        "kind": job.kind,
        "puzzle": job.puzzle,
        **jobs.versions_of(job),
        "timings": Timings(
            queued_seconds=round(max(0, start - job.created_at), 3),
            running_seconds=round(max(0, end - start), 3),
            worker_seconds=findings.worker_milliseconds / 1000,
        ),
    }
    if connection:
        common |= kind.since_then(connection, job, findings)
    return kind.report(job, findings, common)


def _why_waiting(job: JobRow, workers: Sequence[WorkerRow]) -> Reason | None:
    if job.state == "queued" and not job.cost and any(w.job_id == job.id for w in workers):
        return Reason(code="planning", message="A worker is counting or drawing the instances.")
    queue = KINDS[job.kind].queue(job.puzzle)
    with_puzzle = [worker for worker in workers if job.puzzle in worker.versions]
    if workers and not with_puzzle:
        message = f"No running worker has the plug-in {job.puzzle}."
        return Reason(code="plugin_missing", message=message)
    if not (equipped := [worker for worker in with_puzzle if queue.name in worker.queues]):
        return queue.without_workers()
    states = {worker.state for worker in equipped if fleet.suits(worker.versions, job)}
    if not states:
        return Reason(code="version_mismatch", message=_mismatch(job, equipped))
    if "ready" in states:
        return None
    if "compiling" in states:
        message = "Compiling the validators for this machine. This happens once."
        return Reason(code="compiling", message=message)
    return Reason(code="workers_starting", message="The workers are starting.")


def _mismatch(job: JobRow, workers: Sequence[WorkerRow]) -> str:
    wording = "solver {solver_version} and validator {validator_version}".format_map
    found = " or ".join(sorted({wording(worker.versions[job.puzzle]) for worker in workers}))
    return (
        f"The job needs {job.puzzle} with {wording(job._asdict())}, but the workers have {found}. "
        "Run the same versions on the API and the workers."
    )
