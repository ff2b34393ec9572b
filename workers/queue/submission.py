"""Turn requests into jobs. Once one of these functions returns, the job cannot be lost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any

import xxhash

from db import blocks, files, jobs
from db.block_format import block_around
from db.database import Database
from db.jobs import NewJob
from gridproof.errors import LimitExceeded
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from gridproof.space import Domain, Params, Portion, Position, Run, position_of
from workers.kinds.sweep import planning
from workers.queue.names import queue_for


@dataclass(frozen=True)
class Submitter:
    database: Database
    settings: Settings

    def sweep(self, kind: str, domain: Domain, force: bool, key: str | None) -> str:
        """Solve or audit every instance of a domain."""
        if domain.steps > self.settings.max_steps:
            raise LimitExceeded(
                f"This job has {domain.steps:,} steps, past the limit of "
                f"{self.settings.max_steps:,} steps per job (GRIDPROOF_MAX_STEPS). Narrow R or C.",
                field="R",
            )
        request = _bounds(domain) | {"force": force}
        return self._admit_runs(kind, domain.puzzle, request, domain.runs(), key=key)

    def audit_stored(self, puzzle: Puzzle, key: str | None) -> str:
        """Audit exactly the blocks that are there, whatever their sizes."""
        with self.database.read() as connection:
            stored = blocks.positions(connection, puzzle.id)
        runs = (block_around(puzzle, Position(*position)) for position in stored)
        return self._admit_runs("audit", puzzle, {}, runs, key=key)

    def single(self, puzzle: Puzzle, params: Params) -> str:
        """Solve the block that holds one instance, ahead of all sweeps."""
        run = block_around(puzzle, position_of(puzzle, params))
        request = {"R": [run.R, run.R], "C": [run.C, run.C], "block": run.start}
        return self._admit_runs("solve", puzzle, request, [run], urgent=True)

    def grading(
        self,
        puzzle: Puzzle,
        upload: IO[bytes],
        required: Domain | None,
        counted: bool,
        key: str | None,
    ) -> str:
        upload.seek(0)
        content = xxhash.xxh3_128()  # tells a repeated upload from another under the same key
        for piece in iter(lambda: upload.read(2**20), b""):
            content.update(piece)
        request = {"counted": counted, "content": content.hexdigest()}
        request |= _bounds(required) if required else {}
        shard = Portion(runs=[], instances=0, cost=upload.tell())
        new = NewJob("grade", puzzle, request, queue_for(puzzle.id), [shard], idempotency_key=key)

        self.database.require_room()
        with files.compressed(upload) as pieces, self.database.write() as connection:
            job_id, is_new = jobs.admit(connection, new, self.settings.max_open_jobs)
            if is_new:
                files.put(connection, job_id, "upload", pieces)
        return job_id

    def _admit_runs(
        self,
        kind: str,
        puzzle: Puzzle,
        request: dict[str, Any],
        runs: Iterable[Run],
        *,
        urgent: bool = False,
        key: str | None = None,
    ) -> str:
        shards = planning.plan(puzzle, runs)
        new = NewJob(kind, puzzle, request, queue_for(puzzle.id), shards, urgent, key)
        self.database.require_room()
        with self.database.write() as connection:
            return jobs.admit(connection, new, self.settings.max_open_jobs)[0]


def _bounds(domain: Domain) -> dict[str, Any]:
    """As lists, which is how a stored request comes back for comparison."""
    return {side: list(bounds) for side, bounds in domain.bounds.items()}
