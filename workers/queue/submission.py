"""Turn a request into a job. Once `submit` returns, the job cannot be lost."""

import hashlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import IO, Any

import xxhash

from db.connection.database import Database
from db.queue import admission, files, jobs
from db.queue.admission import NewJob
from db.queue.jobs import JobOptions, JobRow, Shard
from db.schema import OPEN_JOB
from gridproof import registry
from gridproof.errors import InvalidInput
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
        request = kind.accept(Order(request, puzzle, self.database, self.settings))
        urgent = kind.is_urgent(request)
        new = NewJob(
            kind=kind_name,
            puzzle=puzzle,
            request=_as_stored(request),
            options=options or JobOptions(),
            urgent=urgent,
            shared_by=kind.shared_by(request),
            replaces_results=kind.replaces_results(request),
            announce=self.settings.webhook_url is not None and not urgent,
        )
        with self.database.read() as connection:  # admission asks again, but planning is slow
            if earlier := admission.find_duplicate(connection, new):
                return earlier
            admission.require_room(connection, new.options.submitted_by, urgent, max_open)
        plan, prepared = self._plan(kind, request, puzzle)
        new = replace(new, request=prepared)
        self.database.require_room()
        with (
            files.compressed(upload) if upload else nullcontext() as pieces,
            self.database.write() as connection,
        ):
            queue = kind.queue(puzzle.id).name
            job_id, is_new = admission.admit(connection, new, queue, plan, max_open)
            if pieces and is_new:
                files.put(connection, job_id, "upload", pieces)
        return job_id

    def retry(self, job: JobRow) -> None:
        """Go on with a stopped job, or start it over if what it had found no longer holds."""
        kind, puzzle = KINDS[job.kind], registry.get(job.puzzle)
        order = Order(kind.request_model(**job.request), puzzle, self.database, self.settings)
        resumes = jobs.has_versions(job, puzzle) and kind.can_resume(order, job)
        again = None if resumes else self._plan_again(job, puzzle)
        self.database.require_room()
        with self.database.write() as connection:
            if admission.retry(connection, job.id, self.settings.max_open_jobs) and again:
                jobs.start_over(connection, job, puzzle, kind.queue(puzzle.id).name, *again)

    def start_over(self, job: JobRow, puzzle: Puzzle) -> None:
        """Run an open job from its start under other versions, or fail it if those refuse it."""
        try:
            again = self._plan_again(job, puzzle)
        except InvalidInput as error:
            with self.database.write() as connection:
                jobs.fail(connection, job.id, error.code, f"The puzzle has changed. {error}")
            return
        with self.database.write() as connection:
            job = jobs.get(connection, job.id, lock=True)  # another API may have been first
            if job.state in OPEN_JOB and not jobs.has_versions(job, puzzle):
                jobs.start_over(
                    connection, job, puzzle, KINDS[job.kind].queue(puzzle.id).name, *again
                )

    def _plan_again(self, job: JobRow, puzzle: Puzzle) -> tuple[list[Shard], dict[str, Any]]:
        """The old plan will not do, because a changed puzzle may have other instances."""
        kind = KINDS[job.kind]
        order = Order(kind.request_model(**job.request), puzzle, self.database, self.settings)
        return self._plan(kind, kind.accept(order), puzzle)

    def _plan(
        self, kind: Kind[Any, Any], request: Request, puzzle: Puzzle
    ) -> tuple[list[Shard], dict[str, Any]]:
        order = Order(request, puzzle, self.database, self.settings)
        if kind.is_quick_to_plan(order):
            return planned(kind, order)
        return [UNPLANNED], _as_stored(request)


def planned(kind: Kind[Any, Any], order: Order[Any]) -> tuple[list[Shard], dict[str, Any]]:
    """The shards of an accepted request, and that request as it is stored with them."""
    order = replace(order, request=kind.prepare(order))
    return kind.plan(order), _as_stored(order.request)


def _as_stored(request: Request) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_defaults=True)


def _described(upload: IO[bytes]) -> Upload:
    upload.seek(0)
    digest = hashlib.file_digest(upload, xxhash.xxh3_128)  # type: ignore[call-overload]
    return Upload(size=upload.tell(), digest=digest.hexdigest())
