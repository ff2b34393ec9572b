"""Turn a request into a job. Once `submit` returns, the job cannot be lost."""

import hashlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import IO

import xxhash

from db import files, jobs
from db.database import Database
from db.jobs import NewJob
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
        *,
        key: str | None = None,
        upload: IO[bytes] | None = None,
    ) -> str:
        """`fields` are those of the kind's request. Return the id of the job that serves it."""
        kind = KINDS[kind_name]
        request = kind.request_model(**fields, upload=upload and _described(upload))
        new = NewJob(
            kind=kind_name,
            puzzle=puzzle,
            request=request.model_dump(mode="json", exclude_defaults=True),
            queue=kind.queue(puzzle.id),
            shards=kind.plan(Order(request, puzzle, self.database, self.settings)),
            urgent=kind.is_urgent(request),
            idempotency_key=key,
        )
        self.database.require_room()
        with (
            files.compressed(upload) if upload else nullcontext() as pieces,
            self.database.write() as connection,
        ):
            job_id, is_new = jobs.admit(connection, new, self.settings.max_open_jobs)
            if pieces and is_new:
                files.put(connection, job_id, "upload", pieces)
        return job_id


def _described(upload: IO[bytes]) -> Upload:
    upload.seek(0)
    digest = hashlib.file_digest(upload, xxhash.xxh3_128)  # type: ignore[call-overload]
    return Upload(size=upload.tell(), digest=digest.hexdigest())
