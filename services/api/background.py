"""What an API process does beside answering requests and keeping jobs moving."""

from collections.abc import Iterator
from contextlib import contextmanager

from services.api.context import Context
from workers.queue import audits, webhooks

_PRUNE_SECONDS = 3600


@contextmanager
def running(context: Context) -> Iterator[None]:
    database, settings = context.database, context.settings
    context.scheduler.every(_PRUNE_SECONDS, lambda: webhooks.prune(database, settings))
    with (
        webhooks.delivering(database, settings),
        audits.auditing(context.submitter, context.catalogue.available),
    ):
        yield
