"""Run a claimed shard of a solve or audit job, and commit what it found."""

import time
from collections.abc import Callable

from db import blocks, jobs, shards
from db.database import Database
from db.shards import Claim
from gridproof.puzzle import Puzzle
from workers.kinds.sweep.pipeline import Outcome, Shard
from workers.kinds.sweep.tally import Tally


def run(database: Database, puzzle: Puzzle, claim: Claim, checkpoint: Callable[[], None]) -> None:
    began = time.monotonic()
    with database.read() as connection:
        stored = blocks.covering(connection, puzzle.id, claim.runs) if claim.runs else []
    shard = Shard(puzzle, claim.runs, stored, checkpoint)
    if claim.job.kind == "audit":
        outcome = shard.audit()
    else:
        outcome = shard.solve(force=claim.job.request.get("force", False))
    outcome.tally.seconds = time.monotonic() - began

    if outcome.damaged:
        with database.write() as connection:
            blocks.withdraw(connection, outcome.damaged)
        # By the time a report names the damage, no cache is serving those blocks any more.
        time.sleep(blocks.CACHE_TRUST_SECONDS)
    _commit(database, claim, outcome)


def _commit(database: Database, claim: Claim, outcome: Outcome) -> None:
    """Blocks, tally and state go in together, or not at all if the lease is lost."""
    database.require_room()
    with database.write() as connection:
        blocks.put(connection, outcome.new, claim.job_id)
        if outcome.replaces_other_content:
            blocks.invalidate_caches(connection)
        shards.finish(connection, claim)

        job, tally = jobs.get(connection, claim.job_id, findings=True), outcome.tally
        if job.findings:
            tally.absorb(Tally.from_json(job.findings))
        jobs.advance(
            connection,
            job.id,
            instances=claim.instances,
            cost=claim.cost,
            since=claim.started_at,
            findings=tally.to_json(),
            verdict=tally.verdict(job.total),
        )
