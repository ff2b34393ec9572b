"""What became of the webhooks."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from db.queue import webhooks
from db.queue.webhooks import DeliveryRow, DeliveryState
from gridproof.findings.reports import Model
from gridproof.schemas.resources import Page
from services.api.context import Shared
from services.api.inputs import Input

router = APIRouter(prefix="/v1/webhooks", tags=["monitoring"])


class DeliveryFilter(Input):
    state: list[DeliveryState] = []  # noqa: RUF012
    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,12}\.[0-9]{1,20}-msg_[0-9a-f]{1,32}$")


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


@router.get("")
def list_webhooks(context: Shared, query: Annotated[DeliveryFilter, Query()]) -> Page[Delivery]:
    """The announcements of finished jobs, newest first."""
    created_at, _, last_id = (query.cursor or "").partition("-")
    before = (float(created_at), last_id) if query.cursor else None
    with context.database.read() as connection:
        rows = webhooks.newest(connection, query.state, before, query.limit + 1)
    page = rows[: query.limit]
    cursor = f"{page[-1].created_at!r}-{page[-1].id}" if rows[query.limit :] else None
    return Page(items=[_view(row) for row in page], next_cursor=cursor)


def _view(row: DeliveryRow) -> Delivery:
    due = row.due_at if row.state == "pending" else None
    return Delivery.model_validate(row._asdict() | {"job": row.job["id"], "next_attempt_at": due})
