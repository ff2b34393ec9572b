"""Turn a request into a job. Once `submit` returns, the job cannot be lost."""

import hashlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import IO

import xxhash

from db.connection.database import Database
from db.queue import admission, files, jobs
from db.queue.admission import NewJob
from db.queue.jobs import JobOptions, JobRow
from gridproof import registry
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from workers.kinds.base import Order, Upload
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
        urgent = kind.is_urgent(request)
        new = NewJob(
            kind=kind_name,
            puzzle=puzzle,
            request=request.model_dump(mode="json", exclude_defaults=True),
            options=options or JobOptions(),
            urgent=urgent,
            shared_by=kind.shared_by(request),
            announce=self.settings.webhook_url is not None and not urgent,
        )
        with self.database.read() as connection:  # admission asks again, but planning is slow
            if earlier := admission.earlier_or_vacancy(connection, new, max_open):
                return earlier
        plan = kind.plan(Order(request, puzzle, self.database, self.settings))
        self.database.require_room()
        with (
            files.compressed(upload) if upload else nullcontext() as pieces,
            self.database.write() as connection,
        ):
            job_id, is_new = admission.admit(connection, new, kind.queue(puzzle.id), plan, max_open)
            if pieces and is_new:
                files.put(connection, job_id, "upload", pieces)
        return job_id

    def retry(self, job: JobRow) -> None:
        """Go on with a stopped job, or start it over if what it had found no longer holds."""
        puzzle = registry.get(job.puzzle)
        self.database.require_room()
        with self.database.write() as connection:
            if not admission.retry(connection, job.id, self.settings.max_open_jobs):
                return
            if not (
                jobs.has_versions(job, puzzle)
                and KINDS[job.kind].can_resume(connection, job, puzzle)
            ):
                jobs.start_over(connection, job.id, puzzle)


def _described(upload: IO[bytes]) -> Upload:
    upload.seek(0)
    digest = hashlib.file_digest(upload, xxhash.xxh3_128)  # type: ignore[call-overload]
    return Upload(size=upload.tell(), digest=digest.hexdigest())
