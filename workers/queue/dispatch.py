"""Publish the next shards, keeping few enough in flight that urgent ones never wait long."""

from db import fleet, shards
from db.database import Database
from workers.queue.names import BUILTIN_QUEUE, window
from workers.runtime.broker import Broker, BrokerUnavailable


def dispatch(database: Database, broker: Broker, lease_seconds: float) -> None:
    """Make one pass. Any number of processes may do so at any time.

    The job that has had the least time goes first, so a new one overtakes a long one for a while.
    """
    with database.read() as connection:
        if not (waiting := shards.waiting_jobs(connection)):
            return
        in_flight = shards.in_flight(connection)
        ready = [worker for worker in fleet.alive(connection) if worker.state == "ready"]

    for job in sorted(waiting, key=lambda job: (not job.urgent, job.active_seconds)):
        workers = sum(job.queue in w.queues and fleet.suits(w.versions, job) for w in ready)
        others_are_busy = bool(in_flight.keys() - {job.queue})
        room = window(job.queue, workers, others_are_busy) - in_flight[job.queue]
        if job.urgent and job.queue == BUILTIN_QUEUE:
            room = 1  # it cannot hang, so it may pass the window
        if not workers or room <= 0:
            continue
        with database.write() as connection:
            ids = shards.publish(connection, job.id, room, patience=lease_seconds / 2)
        in_flight[job.queue] += len(ids)
        try:
            broker.publish(job.queue, ids)
        except BrokerUnavailable:
            with database.write() as connection:
                shards.unpublish(connection)
            raise
