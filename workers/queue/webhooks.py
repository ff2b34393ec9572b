"""Announce finished jobs to the operator's address, as Standard Webhooks.

Any number of processes may deliver at once, because each claims a delivery before it sends it.
One that dies in between causes a repeat, which the receiver knows by its `webhook-id`.
"""

import asyncio
import logging
from collections import namedtuple
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import cast

import httpx
import orjson
from standardwebhooks import Webhook

from db.connection.database import Database
from db.queue import webhooks
from db.queue.jobs import JobRow
from db.queue.webhooks import DeliveryRow
from gridproof import __version__
from gridproof.client.transport import connection_options
from gridproof.settings import Settings
from workers.queue import status
from workers.queue.repeating import repeating

log = logging.getLogger(__name__)

#: The pause after each failed attempt. Together they last a little over a day.
RETRY_SECONDS = (5, 15, 45, 120, 360, 1200, *[3600] * 24)

_POLL_SECONDS = 0.5
_REPLY_SECONDS = 10
_LEASE_SECONDS = 20
_AT_ONCE = 4  # a small server, such as Python's own, may reset all but five waiting connections


def delivering(database: Database, settings: Settings) -> AbstractContextManager[None]:
    if settings.webhook_url is None:
        return nullcontext()
    return repeating("webhook", _POLL_SECONDS, lambda: deliver_due(database, settings))


def deliver_due(database: Database, settings: Settings) -> None:
    while deliveries := _claim(database):
        errors = asyncio.run(_attempt_all(settings, deliveries))
        with database.write() as connection:
            for delivery, error in zip(deliveries, errors, strict=True):
                if error is None:
                    webhooks.record_success(connection, delivery)
                    continue
                pause = next(iter(RETRY_SECONDS[delivery.attempts - 1 :]), None)
                webhooks.record_failure(connection, delivery, error, pause)
                then = "It is given up." if pause is None else f"It is tried again in {pause} s."
                log.warning("The webhook for job %s failed. %s %s", delivery.job["id"], error, then)


def prune(database: Database, settings: Settings) -> None:
    with database.write() as connection:
        webhooks.prune(connection, settings.keep_jobs_days)


def _claim(database: Database) -> Sequence[DeliveryRow]:
    with database.read() as connection:  # so that an idle process takes no lock
        if not webhooks.any_due(connection):
            return []
    with database.write() as connection:
        return webhooks.claim(connection, _AT_ONCE, _LEASE_SECONDS)


async def _attempt_all(settings: Settings, deliveries: Sequence[DeliveryRow]) -> list[str | None]:
    return await asyncio.gather(*(_attempt(settings, delivery) for delivery in deliveries))


async def _attempt(settings: Settings, delivery: DeliveryRow) -> str | None:
    """Return why it failed, or None if the receiver took it."""
    try:
        # httpx only limits each wait, which a receiver that sends a byte at a time never exceeds.
        async with asyncio.timeout(_REPLY_SECONDS):
            code = await _post(settings, delivery)
    except TimeoutError:
        return f"The receiver gave no reply within {_REPLY_SECONDS} s."
    except Exception as error:  # whatever the cause, it has to show on the delivery
        cause = settings.redact(str(error) or type(error).__name__)
        return f"It could not be sent: {cause[:200].rstrip('.')}."
    if httpx.codes.is_redirect(code):
        return f"The receiver answered {code}, and redirects are not followed."
    return None if httpx.codes.is_success(code) else f"The receiver answered {code}."


async def _post(settings: Settings, delivery: DeliveryRow) -> int:
    """Return the reply's status. Its body is never read."""
    assert settings.webhook_url
    assert settings.webhook_secret
    url, body, now = settings.webhook_url.get_secret_value(), _body(delivery), datetime.now(UTC)
    signer = Webhook(settings.webhook_secret.get_secret_value())
    headers = {
        "content-type": "application/json",
        "user-agent": f"gridproof/{__version__}",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(delivery.id, now, body),
    }
    async with (
        httpx.AsyncClient(timeout=None, **connection_options(httpx.URL(url))) as http,
        http.stream("POST", url, content=body, headers=headers) as response,
    ):
        return response.status_code


def _body(delivery: DeliveryRow) -> bytes:
    row = namedtuple("row", delivery.job)(**delivery.job)
    job = status.view(cast(JobRow, row)).model_dump(mode="json")
    return orjson.dumps({"type": "job.finished", "timestamp": job["finished_at"], "data": job})
