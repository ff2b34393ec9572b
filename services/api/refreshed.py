"""A value from the database that many requests share, instead of each asking for it."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Refreshed(Generic[Value]):
    """At most one read is under way, and all who wait for it share its value or its error."""

    _value: Value

    def __init__(self, read: Callable[[], Awaitable[Value]]) -> None:
        self._read = read
        self._read_at, self._expired_at = -math.inf, -math.inf
        self._reading: asyncio.Task[None] | None = None

    async def get(self, max_age: float) -> Value:
        """The value from a read that began at most `max_age` seconds ago."""
        oldest = max(time.monotonic() - max_age, self._expired_at)
        while self._read_at <= oldest:
            if self._reading is None or self._reading.done():
                self._reading = asyncio.create_task(self._refresh())
            await asyncio.shield(self._reading)  # One client that leaves must not cancel it.
        return self._value

    def expire(self) -> None:
        """Read again before the next use, because the value is known to have changed."""
        self._expired_at = time.monotonic()

    async def _refresh(self) -> None:
        began = time.monotonic()
        self._value = await self._read()
        self._read_at = began
