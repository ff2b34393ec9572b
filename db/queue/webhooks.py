"""The deliveries of webhooks. Each is written in the transaction that ends its job."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

from sqlalchemy import Connection, Row, delete, exists, func, select, tuple_, update

from db.connection.sql import NOW
from db.schema import webhooks

DeliveryRow: TypeAlias = Row[*tuple[Any, ...]]
DeliveryState: TypeAlias = Literal["pending", "delivered", "failed"]

_IS_DUE = (webhooks.c.state == "pending") & (webhooks.c.due_at <= NOW)


def any_due(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(_IS_DUE))))


def claim(connection: Connection, limit: int, lease_seconds: float) -> Sequence[DeliveryRow]:
    """Begin an attempt at those that are due. They fall due again if no outcome is recorded."""
    due = select(webhooks.c.id).where(_IS_DUE).order_by(webhooks.c.due_at).limit(limit)
    ids = list(connection.scalars(due.with_for_update(skip_locked=True)))
    begun = {"attempts": webhooks.c.attempts + 1, "due_at": NOW + lease_seconds}
    change = update(webhooks).where(webhooks.c.id.in_(ids)).values(begun)
    return connection.execute(change.returning(webhooks)).all()


def record_success(connection: Connection, delivery: DeliveryRow) -> None:
    change = update(webhooks).where(webhooks.c.id == delivery.id)
    connection.execute(change.values(state="delivered", error=None))


def record_failure(
    connection: Connection, delivery: DeliveryRow, error: str, retry_seconds: float | None
) -> None:
    """None gives the delivery up. An attempt that another has overtaken changes nothing."""
    outcome = {"state": "failed"} if retry_seconds is None else {"due_at": NOW + retry_seconds}
    change = update(webhooks).filter_by(id=delivery.id, state="pending", attempts=delivery.attempts)
    connection.execute(change.values(error=error, **outcome))


def newest(
    connection: Connection,
    states: Sequence[DeliveryState],
    before: tuple[float, str] | None,
    limit: int,
) -> Sequence[DeliveryRow]:
    query = select(webhooks).order_by(webhooks.c.created_at.desc(), webhooks.c.id.desc())
    if states:
        query = query.where(webhooks.c.state.in_(states))
    if before:
        query = query.where(tuple_(webhooks.c.created_at, webhooks.c.id) < before)
    return connection.execute(query.limit(limit)).all()


def count_by_state(connection: Connection) -> dict[str, int]:
    counts = connection.execute(select(webhooks.c.state, func.count()).group_by(webhooks.c.state))
    return dict.fromkeys(get_args(DeliveryState), 0) | dict(counts.all())


def delay_seconds(connection: Connection) -> float:
    """The age of the oldest announcement that is still to be delivered."""
    oldest = select(NOW - func.min(webhooks.c.created_at)).where(webhooks.c.state == "pending")
    return max(0.0, connection.scalar(oldest) or 0.0)


def prune(connection: Connection, keep_days: float) -> None:
    is_old = webhooks.c.due_at < NOW - keep_days * 86400
    connection.execute(delete(webhooks).where(webhooks.c.state != "pending", is_old))
