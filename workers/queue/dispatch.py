"""Publish the next shards, keeping few enough in flight that urgent ones never wait long."""

from collections import Counter

from db import fleet, shards
from db.database import Database
from db.schema import ShardState
from workers.queue.names import BUILTIN_QUEUE
from workers.runtime.broker import Broker, BrokerUnavailable


def dispatch(database: Database, broker: Broker, lease_seconds: float) -> None:
    """One pass. Any number of processes may make one at any time."""
    with database.read() as connection:
        counts = shards.open_counts(connection)
        pending = [group for group in counts if group.state == ShardState.PENDING]
        if not pending:
            return
        ready = [worker for worker in fleet.alive(connection) if worker.state == "ready"]

    in_flight: Counter[str] = Counter()
    for group in counts:
        if group.state != ShardState.PENDING:
            in_flight[group.queue] += group.number

    for group in sorted(pending, key=lambda group: not group.urgent):
        workers = sum(group.queue in worker.queues for worker in ready)
        room = _window(group.queue, workers) - in_flight[group.queue]
        limit = group.number if group.urgent else room
        if not workers or limit <= 0:
            continue
        with database.write() as connection:
            ids = shards.publish(connection, group.queue, group.urgent, limit, lease_seconds / 2)
        try:
            broker.publish(group.queue, ids)
        except BrokerUnavailable:
            with database.write() as connection:
                shards.unpublish(connection)
            raise


def _window(queue: str, workers: int) -> int:
    if queue == BUILTIN_QUEUE:
        return 2 * workers  # one running and one ready, so that no worker waits for its next
    return max(1, workers - 1)  # a plug-in that hangs leaves a worker for the other puzzles
