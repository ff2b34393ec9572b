"""Tell callers by their tokens, without a query for each request.

The list of named tokens is trusted for less than a second after it was read. That is how soon a
revocation holds in every API process, and how long named tokens outlast the database.
"""

import asyncio
import math
import time

from anyio import CapacityLimiter, to_thread

from db import tokens
from db.connection.database import Database
from gridproof.settings import Settings
from services.api.access import Caller

_TRUST_SECONDS = 0.9
_REFRESH_SECONDS = 0.5
# However many unknown tokens arrive, the database is asked no more often than this.
_PAUSE_SECONDS = 0.05
_PREFIX = tokens.PREFIX.encode()


class TokenCache:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._has_root = database, settings.token is not None
        configured = ((settings.token, Caller("admin")), (settings.read_token, Caller("read")))
        self._configured = {
            tokens.digest(token.get_secret_value().encode()): caller
            for token, caller in configured
            if token
        }
        self._named: dict[bytes, Caller] = {}
        self._read_at = self._changed_at = -math.inf
        self._refresh: asyncio.Task[None] | None = None
        self._own_thread = CapacityLimiter(1)  # so that slow requests cannot hold up a refresh

    def known(self, token: bytes) -> Caller | None:
        """The token's caller, if that is certain without a look at the database."""
        # Only hashes are compared, so the time taken says nothing about a token.
        digest = tokens.digest(token)
        is_fresh = self._changed_at <= self._read_at > time.monotonic() - _REFRESH_SECONDS
        return self._configured.get(digest) or (self._named.get(digest) if is_fresh else None)

    async def caller(self, token: bytes) -> Caller | None:
        if caller := self.known(token):
            return caller
        if not (self._has_root and token.startswith(_PREFIX)):
            return None

        now, digest = time.monotonic(), tokens.digest(token)
        self._refreshing()  # under load, this ends before any request has to wait for it
        # An unknown token may have been created a moment ago, through another process.
        oldest_usable = (
            max(now - _TRUST_SECONDS, self._changed_at) if digest in self._named else now
        )
        while self._read_at < oldest_usable:
            await asyncio.shield(self._refreshing())
        return self._named.get(digest)

    def expire(self) -> None:
        """Read the list before the next use, because this process has revoked a token."""
        self._changed_at = time.monotonic()

    def _refreshing(self) -> "asyncio.Task[None]":
        if self._refresh is None or self._refresh.done():
            self._refresh = asyncio.create_task(self._replace_list())
            self._refresh.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._refresh

    async def _replace_list(self) -> None:
        await asyncio.sleep(max(0, self._read_at + _PAUSE_SECONDS - time.monotonic()))
        began = time.monotonic()
        self._named = await to_thread.run_sync(self._read, limiter=self._own_thread)
        self._read_at = began

    def _read(self) -> dict[bytes, Caller]:
        with self._database.read() as connection:
            return {row.digest: Caller(row.role, row.name) for row in tokens.valid(connection)}
