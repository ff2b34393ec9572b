"""Turn a request into a job. Once `submit` returns, the job cannot be lost."""

import hashlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import IO, Any

import xxhash
from sqlalchemy import Connection

from db.connection.database import Database
from db.queue import admission, files, jobs
from db.queue.jobs import JobOptions, JobPlan, JobRow
from gridproof import registry
from gridproof.puzzle import Puzzle
from gridproof.settings.model import Settings
from workers.kinds.base import UNPLANNED, Kind, Order, Request, Upload
from workers.kinds.table import KINDS


@dataclass(frozen=True)
class Submitter:
    database: Database
    settings: Settings

    def submit(
        self,
        kind_name: str,
        puzzle: Puzzle,
        fields: Mapping[str, object],
        options: JobOptions | None = None,
        upload: IO[bytes] | None = None,
    ) -> str:
        """`fields` are those of the kind's request. Return the id of the job that serves it."""
        kind, max_open = KINDS[kind_name], self.settings.max_open_jobs
        request = kind.request_model(**fields, upload=upload and _described(upload))
        order = Order(request, puzzle, self.database, self.settings)
        request = kind.accept(order)
        urgent, shared_by = kind.is_urgent(request), kind.shared_by(request)
        row = {
            "kind": kind_name,
            "puzzle": puzzle.id,
            "request": _as_stored(request),
            "urgent": urgent,
            "replaces_results": kind.replaces_results(request),
            "announce": self.settings.webhook_url is not None and not urgent,
            **jobs.versions_of(puzzle),
            **(options or JobOptions()).columns,
        }
        with self.database.read() as connection:  # A repeated request needs no plan and no lock.
            if earlier := admission.check(connection, row, shared_by, max_open):
                return earlier
        if kind.is_quick_to_plan(order := replace(order, request=request)):
            plan = planned(kind, order)
        else:
            plan = JobPlan(_as_stored(request), kind.queue(puzzle.id).name, [UNPLANNED])
        self.database.require_room()
        with (
            files.compressed(upload) if upload else nullcontext(()) as pieces,
            self.database.write() as connection,
        ):
            admission.lock(connection)
            if earlier := admission.check(connection, row, shared_by, max_open):
                return earlier
            job_id = jobs.create(connection, row, plan)
            files.put(connection, job_id, "upload", pieces)
        return job_id

    def retry(self, job: JobRow) -> None:
        """Go on with a stopped job, or start it over if what it had found no longer holds."""
        kind, puzzle = KINDS[job.kind], registry.get(job.puzzle)
        order = Order(kind.request_model(**job.request), puzzle, self.database, self.settings)
        resumes = jobs.has_versions(job, puzzle) and kind.can_resume(order, job)
        self.database.require_room()
        with self.database.write() as connection:
            if admission.retry(connection, job.id, self.settings.max_open_jobs) and not resumes:
                start_over(connection, job, puzzle)


def planned(kind: Kind[Any, Any], order: Order[Any]) -> JobPlan:
    """The order's request has been accepted."""
    order = replace(order, request=kind.prepare(order))
    return JobPlan(_as_stored(order.request), kind.queue(order.puzzle.id).name, kind.plan(order))


def start_over(connection: Connection, job: JobRow, puzzle: Puzzle) -> None:
    """Have a worker plan a locked, open job again, since its puzzle may have other instances."""
    plan = JobPlan(job.request, KINDS[job.kind].queue(puzzle.id).name, [UNPLANNED])
    jobs.replace_plan(connection, job, puzzle, plan)


def _as_stored(request: Request) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_defaults=True)


def _described(upload: IO[bytes]) -> Upload:
    upload.seek(0)
    digest = hashlib.file_digest(upload, xxhash.xxh3_128)  # type: ignore[call-overload]
    return Upload(size=upload.tell(), digest=digest.hexdigest())
