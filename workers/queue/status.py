"""A job as users see it: with its rate, its ETA and, if it cannot move, the reason."""

from collections.abc import Sequence

from db.queue import fleet
from db.queue.fleet import WorkerRow
from db.queue.jobs import JobRow
from db.schema import OPEN_JOB
from gridproof.findings.progress import eta_seconds
from gridproof.schemas.resources import Job, Reason
from workers.kinds.table import KINDS
from workers.queue.names import SANDBOX_QUEUE


def view(job: JobRow, obstacle: Reason | None = None) -> Job:
    """A `Job` takes each of its fields from the row or the request that has one of that name."""
    succeeded, moving = job.state == "succeeded", job.state == "running" and obstacle is None
    derived = {
        "verdict": job.verdict if succeeded else None,
        "progress": 1.0 if succeeded else round(job.cost_done / (job.cost or 1), 4),
        "rate": round(job.done / job.active_seconds, 1) if job.active_seconds > 0 else None,
        "eta_seconds": eta_seconds(job.active_seconds, job.cost_done, job.cost) if moving else None,
        "waiting": obstacle,
    }
    unasked = {"R": None, "C": None, "force": False}
    return Job.model_validate(unasked | job.request | job._asdict() | derived)


def obstacle(job: JobRow, workers: Sequence[WorkerRow], broker_error: str | None) -> Reason | None:
    if job.state not in OPEN_JOB:
        return None
    if broker_error:
        return Reason(code="broker_unreachable", message=broker_error)
    queue = KINDS[job.kind].queue(job.puzzle)
    if queue == SANDBOX_QUEUE and not any(queue in worker.queues for worker in workers):
        message = (
            "No running worker takes uploaded code. Start some with `gridproof worker --judge`."
        )
        return Reason(code="no_judge_workers", message=message)
    if not workers:
        message = "No workers are running. Start some with `gridproof worker`."
        return Reason(code="no_workers", message=message)
    equipped = [w for w in workers if queue in w.queues and job.puzzle in w.versions]
    if not equipped:
        message = f"No running worker has the plug-in {job.puzzle}."
        return Reason(code="plugin_missing", message=message)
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
