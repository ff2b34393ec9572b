"""Publish the next shards, keeping few enough in flight that urgent ones never wait long."""

import math
import time

from sqlalchemy import Connection

from db.connection.database import Database
from db.queue import fleet, shards
from workers.queue.names import BUILTIN_QUEUE, window
from workers.runtime.broker import Broker, BrokerUnavailable


class Dispatcher:
    """Any number of processes may dispatch at any time."""

    def __init__(
        self, database: Database, broker: Broker, lease_seconds: float, fleet_seconds: float = 0
    ) -> None:
        """The list of workers is used for `fleet_seconds` before it is read again."""
        self._database, self._broker, self._patience = database, broker, lease_seconds / 2
        self._fleet_seconds, self._read_at = fleet_seconds, -math.inf
        self._ready: list[fleet.WorkerRow] = []

    def dispatch(self) -> None:
        """The job that has had the least time goes first, so a new one overtakes a long one."""
        with self._database.read() as connection:
            if not (waiting := shards.waiting_jobs(connection)):
                return
            in_flight, ready = shards.in_flight(connection), self._ready_workers(connection)

        for job in sorted(waiting, key=lambda job: (not job.urgent, job.active_seconds)):
            workers = sum(job.queue in w.queues and fleet.suits(w.versions, job) for w in ready)
            others_are_busy = bool(in_flight.keys() - {job.queue})
            room = window(job.queue, workers, others_are_busy) - in_flight[job.queue]
            if job.urgent and job.queue == BUILTIN_QUEUE:
                room = 1  # it cannot hang, so it may pass the window
            if workers and room > 0:
                in_flight[job.queue] += self._publish(job.id, job.queue, room)

    def _ready_workers(self, connection: Connection) -> list[fleet.WorkerRow]:
        if time.monotonic() - self._read_at >= self._fleet_seconds:
            self._ready = [worker for worker in fleet.alive(connection) if worker.state == "ready"]
            self._read_at = time.monotonic()
        return self._ready

    def _publish(self, job_id: str, queue: str, limit: int) -> int:
        with self._database.write() as connection:
            ids = shards.publish(connection, job_id, limit, self._patience)
        try:
            self._broker.publish(queue, ids)
        except BrokerUnavailable:
            with self._database.write() as connection:
                shards.unpublish(connection)
            raise
        return len(ids)
