"""Play the API and the workers by hand, on a real database."""

from sqlalchemy import func, select, update

from db import schema
from db.queue import fleet, jobs, shards
from db.results.addressing import key_of
from gridproof import registry
from workers.kinds.queues import BUILTIN_QUEUE
from workers.queue import recovery, running
from workers.queue.status import report_of
from workers.queue.submission import Submitter

PADS = registry.get("lilypads")
_CLAIMABLE = ("pending", "published")


def sizes_sql(*sizes):
    """A condition on the table of blocks that picks the first block of each size."""
    keys = [key_of((*size, 0)).hex() for size in sizes]
    # Bytes are written in the first way for PostgreSQL, and in the second for SQLite.
    literals = ", ".join(f"'\\x{key}', CAST(x'{key}' AS TEXT)" for key in keys)
    return f"(CAST(key AS TEXT) IN ({literals}))"


def within(**where):
    """What `delete_results` takes, to delete a range of Lilypads."""
    return lambda members: members.matching(PADS.space, where)


class Store:
    def __init__(self, database, settings):
        self.database, self.settings = database, settings
        self.submitter = Submitter(database, settings)

    def do(self, function, *arguments, **options):
        with self.database.write() as connection:
            return function(connection, *arguments, **options)

    def execute(self, statement):
        with self.database.write() as connection:
            result = connection.execute(statement)
            return result.scalars().all() if result.returns_rows else None

    def submit(self, R=(5, 10), force=False, **options):
        fields = {"R": R, "C": (5, 5), "force": force}
        return self.submitter.submit("solve", PADS, fields, jobs.JobOptions(**options))

    def single(self, R=9):
        return self.submitter.submit(
            "solve", PADS, {"instance": {"R": R, "C": 9, "r0": 0, "c0": 0}}
        )

    def shards(self, job_id, column="state"):
        query = select(schema.shards.c[column]).where(schema.shards.c.job_id == job_id)
        return self.execute(query.order_by(schema.shards.c.number, schema.shards.c.id))

    def claim(self, job_id, number=0):
        shard_id = self.shards(job_id, "id")[number]
        return self.do(shards.claim, shard_id, "worker", 60)

    def run(self, claim):
        running.run(self.database, self.settings, claim, checkpoint=lambda: None)

    def run_all(self, job_id):
        """A shard may add others, by planning the job or by leaving a rest."""
        while waiting := [n for n, s in enumerate(self.shards(job_id)) if s in _CLAIMABLE]:
            self.run(self.claim(job_id, waiting[0]))
        return self.report(job_id)

    def report(self, job_id):
        return report_of(self.do(jobs.get, job_id, findings=True))

    def job(self, job_id):
        return self.do(jobs.get, job_id)

    def check_in(self, worker, queues=(BUILTIN_QUEUE.name,), **newer):
        versions = {PADS.id: jobs.versions_of(PADS) | newer}
        self.do(fleet.check_in, worker, 60, state="ready", queues=queues, versions=versions)

    def expire_and_recover(self):
        self.execute(update(schema.shards).values(deadline=0))
        self.recover()

    def recover(self):
        recovery.requeue_expired(self.database, self.settings)
        recovery.requeue_unclaimed(self.database)

    def blocks(self):
        return self.execute(select(func.count()).select_from(schema.blocks))[0]
