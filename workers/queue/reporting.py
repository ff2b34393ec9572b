"""A job's findings and report, at any point in its life, from the shards committed so far."""

import time
from typing import Any

from pydantic import BaseModel

from db.queue.jobs import JobRow
from gridproof.findings.reports import Timings
from workers.kinds.table import KINDS


def findings_of(job: JobRow) -> Any:
    model = KINDS[job.kind].findings_model
    return model.from_json(job.findings) if job.findings else model(expected=job.total)


def report_of(job: JobRow) -> BaseModel:
    findings = findings_of(job)
    end = job.finished_at or time.time()
    start = job.started_at or end
    common = findings.summary() | {
        "job": job.id,
        "kind": job.kind,
        "puzzle": job.puzzle,
        "solver_version": job.solver_version,
        "validator_version": job.validator_version,
        "timings": Timings(
            queued_seconds=round(max(0, start - job.created_at), 3),
            running_seconds=round(max(0, end - start), 3),
            worker_seconds=findings.worker_milliseconds / 1000,
        ),
    }
    return KINDS[job.kind].report(job, findings, common)
