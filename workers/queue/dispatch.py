"""Publish the next shards: fairly between submitters, and few enough that none waits long."""

import math
import time
from collections import Counter, defaultdict

from sqlalchemy import Connection

from db.connection.database import Database
from db.queue import fleet, shards
from db.queue.jobs import JobRow
from workers.kinds.table import KINDS
from workers.queue.broker import Broker, BrokerUnavailable


class Dispatcher:
    """Any number of processes may dispatch at any time."""

    def __init__(
        self, database: Database, broker: Broker, lease_seconds: float, fleet_seconds: float = 0
    ) -> None:
        """The list of workers is used for `fleet_seconds` before it is read again."""
        self._database, self._broker, self._patience = database, broker, lease_seconds / 2
        self._fleet_seconds, self._read_at = fleet_seconds, -math.inf
        self._ready: list[fleet.WorkerRow] = []
        self._served_at: dict[str | None, float] = defaultdict(float)

    def dispatch(self) -> None:
        with self._database.read() as connection:
            if not (waiting := shards.waiting_jobs(connection)):
                return
            by_queue, by_submitter = shards.in_flight(connection)
            ready = self._ready_workers(connection)

        def priority(job: JobRow) -> tuple[float, ...]:
            """The submitter with the fewest shards in flight goes first, and equals take turns.

            Among their jobs, the one that has run the least goes first, so a new one overtakes.
            """
            who = job.submitted_by
            return not job.urgent, by_submitter[who], self._served_at[who], job.active_seconds

        while waiting:
            job = min(waiting, key=priority)
            room = _room(job, ready, by_queue)
            has_rivals = any(other.submitted_by != job.submitted_by for other in waiting)
            published = self._publish(job, 1 if has_rivals else room) if room > 0 else 0
            by_queue[job.queue] += published
            by_submitter[job.submitted_by] += published
            if job.urgent or not (has_rivals and published):
                waiting.remove(job)

    def _ready_workers(self, connection: Connection) -> list[fleet.WorkerRow]:
        if time.monotonic() - self._read_at >= self._fleet_seconds:
            self._ready = [worker for worker in fleet.alive(connection) if worker.state == "ready"]
            self._read_at = time.monotonic()
        return self._ready

    def _publish(self, job: JobRow, limit: int) -> int:
        with self._database.write() as connection:
            ids = shards.publish(connection, job.id, limit, self._patience)
        try:
            self._broker.publish(job.queue, ids)
        except BrokerUnavailable:
            with self._database.write() as connection:
                shards.unpublish(connection)
            raise
        self._served_at[job.submitted_by] = time.monotonic()
        return len(ids)


def _room(job: JobRow, ready: list[fleet.WorkerRow], in_flight: Counter[str]) -> int:
    """How many of the job's shards may be published now."""
    queue = KINDS[job.kind].queue(job.puzzle)
    workers = sum(queue.name in w.queues and fleet.suits(w.versions, job) for w in ready)
    if not workers:
        return 0
    if job.urgent and queue.admits_urgent_shards():
        return 1
    others_are_busy = in_flight.total() > in_flight[queue.name]
    return queue.window(workers, others_are_busy) - in_flight[queue.name]
