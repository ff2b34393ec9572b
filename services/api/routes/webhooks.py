"""What became of the webhooks."""

from datetime import datetime
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Query
from pydantic import Field

from db.queue import webhooks
from db.queue.webhooks import DeliveryRow, DeliveryState
from gridproof.findings.reports import Model
from gridproof.schemas.resources import Page
from services.api.context import AppContext
from services.api.inputs import Paged, TimeAndId
from services.api.route import Policy, new_router

router = new_router("monitoring", prefix="/v1/webhooks")


class DeliveryFilter(Paged):
    state: list[DeliveryState] = []  # noqa: RUF012


class Delivery(Model):
    id: str
    """The `webhook-id` header, which is the same in every attempt."""
    job: str
    state: DeliveryState
    """A delivery stays pending for as long as it is retried."""
    attempts: int
    error: str | None
    """Why the last attempt failed."""
    created_at: datetime
    next_attempt_at: datetime | None


class Deliveries(Page[Delivery]):
    receiver: str | None = Field(description="Its host, or null if no webhook is set up.")
    receiver_is_gone: bool = Field(description="It answered 410, and this server sends no more.")


@router.get("")
@Policy("admin")
def list_webhooks(context: AppContext, query: Annotated[DeliveryFilter, Query()]) -> Deliveries:
    """The announcements of finished jobs, newest first."""
    with context.database.read() as connection:
        rows = webhooks.newest(connection, query.state, query.position(TimeAndId), query.limit + 1)
    page, cursor = query.page(rows, lambda row: (row.created_at, row.id))
    url = context.settings.webhook_url  # Its path may be a secret.
    return Deliveries(
        items=list(map(_view, page)),
        next_cursor=cursor,
        receiver=urlsplit(url.get_secret_value()).hostname if url else None,
        receiver_is_gone=context.scheduler.announcer.receiver_is_gone,
    )


def _view(row: DeliveryRow) -> Delivery:
    due = row.due_at if row.state == "pending" else None
    return Delivery.model_validate(row._asdict() | {"job": row.job["id"], "next_attempt_at": due})
