"""Announce finished jobs to the operator's address, as Standard Webhooks.

Any number of processes may deliver at once, because each claims a delivery before it sends it.
One that dies in between causes a repeat, which the receiver knows by its `webhook-id`.
"""

import asyncio
import json
import logging
import random
import time
from collections import namedtuple
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple, cast

import httpx
from standardwebhooks import Webhook

from db.connection.database import Database
from db.queue import webhooks
from db.queue.jobs import JobRow
from db.queue.webhooks import DeliveryRow
from gridproof import __version__
from gridproof.client.transport import connection_options
from gridproof.settings.model import Settings
from workers.queue import status

log = logging.getLogger(__name__)

_HOUR = 3600
#: The pause after each failed attempt. Together they last about three days.
_RETRY_SECONDS = (5, 15, 45, 120, 360, 1200, *[_HOUR] * 24, *[4 * _HOUR] * 13)
_LONGEST_RETRY_AFTER = 24 * _HOUR
_REPLY_SECONDS = 20
_LEASE_SECONDS = 30
_AT_ONCE = 4  # A small server, such as Python's own, may reset all but five waiting connections.
_OVERLOADED = (429, 502, 504)
_GONE = "The receiver answered 410 Gone, so nothing more is sent until the server is restarted."


class _Failure(NamedTuple):
    error: str
    retry_after: float = 0
    """For how long the receiver wants no messages at all."""


class Announcer:
    def __init__(self, database: Database, settings: Settings) -> None:
        #: Whether the receiver has said that it wants no more messages.
        self.receiver_is_gone = False
        self._database, self._settings = database, settings
        self._quiet_until = 0.0

    def deliver_due(self) -> None:
        while time.monotonic() >= self._quiet_until and (deliveries := self._claim()):
            failures = asyncio.run(self._attempt_all(deliveries))
            for delivery, failure in zip(deliveries, failures, strict=True):
                self._record(delivery, failure)

    def _claim(self) -> Sequence[DeliveryRow]:
        with self._database.read() as connection:  # An idle process should take no lock.
            if not webhooks.any_due(connection):
                return []
        with self._database.write() as connection:
            return webhooks.claim(connection, _AT_ONCE, _LEASE_SECONDS)

    def _record(self, delivery: DeliveryRow, failure: _Failure | None) -> None:
        if failure is None:
            with self._database.write() as connection:
                webhooks.record_success(connection, delivery)
            return
        self._quiet_until = max(self._quiet_until, time.monotonic() + failure.retry_after)
        pause = None
        if delivery.attempts <= len(_RETRY_SECONDS) and not self.receiver_is_gone:
            # The jitter keeps deliveries that failed together from coming back together.
            scheduled = _RETRY_SECONDS[delivery.attempts - 1] * random.uniform(0.9, 1)
            pause = max(scheduled, failure.retry_after)
        with self._database.write() as connection:
            webhooks.record_failure(connection, delivery, failure.error, pause)
        then = "It is given up." if pause is None else f"It is tried again in {pause:.0f} s."
        log.warning("The webhook for job %s failed. %s %s", delivery.job["id"], failure.error, then)

    async def _attempt_all(self, deliveries: Sequence[DeliveryRow]) -> list[_Failure | None]:
        return await asyncio.gather(*map(self._attempt, deliveries))

    async def _attempt(self, delivery: DeliveryRow) -> _Failure | None:
        if self.receiver_is_gone:
            return _Failure(_GONE)
        try:
            # httpx only limits each wait, which a reply of one byte at a time never exceeds.
            async with asyncio.timeout(_REPLY_SECONDS):
                reply = await _post(self._settings, delivery)
        except TimeoutError:
            return _Failure(f"The receiver gave no reply within {_REPLY_SECONDS} s.")
        except Exception as error:  # Whatever the cause, it has to show on the delivery.
            cause = self._settings.redact(str(error) or type(error).__name__)
            return _Failure(f"It could not be sent: {cause[:200].rstrip('.')}.")
        if reply.is_success:
            return None
        if reply.status_code == httpx.codes.GONE:
            self.receiver_is_gone = True
            return _Failure(_GONE)
        note = ", and redirects are not followed" if reply.is_redirect else ""
        return _Failure(f"The receiver answered {reply.status_code}{note}.", _retry_after(reply))


def _retry_after(reply: httpx.Response) -> float:
    """The header holds a number of seconds or a date."""
    asked = reply.headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if asked.isdecimal():
            return min(int(asked), _LONGEST_RETRY_AFTER)
        date = parsedate_to_datetime(asked)
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
        return min(seconds, _LONGEST_RETRY_AFTER)
    return _RETRY_SECONDS[0] if reply.status_code in _OVERLOADED else 0


async def _post(settings: Settings, delivery: DeliveryRow) -> httpx.Response:
    """The reply's body is never read."""
    assert settings.webhook_url
    url, body, now = settings.webhook_url.get_secret_value(), _body(delivery), datetime.now(UTC)
    signatures = [Webhook(key).sign(delivery.id, now, body) for key in settings.webhook_keys]
    headers = {
        "content-type": "application/json",
        "user-agent": f"gridproof/{__version__}",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    async with (
        httpx.AsyncClient(timeout=None, **connection_options(httpx.URL(url))) as http,
        http.stream("POST", url, content=body, headers=headers) as reply,
    ):
        return reply


def _body(delivery: DeliveryRow) -> bytes:
    columns = delivery.job | {"dismissed": False}  # A row from an older release lacks it.
    row = namedtuple("row", columns)(**columns)
    job = status.view(cast(JobRow, row)).model_dump(mode="json")
    message = {"type": "job.finished", "timestamp": job["finished_at"], "data": job}
    return json.dumps(message, separators=(",", ":")).encode()
