"""Connect to the right one of a URL's hosts, and never wait for ever on any."""

import math
import select
import time
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_attempts

Result = TypeVar("Result")

PING_SECONDS = 1.5
STATEMENT_SECONDS = 5
_AVOID_SECONDS = 5
_LIVELY_SECONDS = 0.5


class TimedConnection(psycopg.Connection[Any]):
    """Gives up on a server that has gone silent.

    A frozen server cannot enforce `statement_timeout`, and its kernel still answers keepalives.
    """

    timeout: float = STATEMENT_SECONDS
    _answered_at = -math.inf

    def is_lively(self) -> bool:
        """Whether a ping would be wasted: the server has just answered, and has not hung up."""
        if time.monotonic() - self._answered_at > _LIVELY_SECONDS:
            return False
        unasked = select.poll()
        unasked.register(self.fileno(), select.POLLIN)
        return not unasked.poll(0)

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._timed(gen), *arguments, **options)

    def _timed(self, exchange: PQGen[Result]) -> PQGen[Result]:
        """psycopg resumes an exchange whenever its socket is ready, and ten times a second."""
        try:
            wanted, last_heard = next(exchange), time.monotonic()
            while True:
                if ready := (yield wanted):
                    last_heard = time.monotonic()
                elif time.monotonic() - last_heard > self.timeout:
                    self.pgconn.finish()
                    raise errors.ConnectionTimeout(f"no answer within {self.timeout:g} s")
                wanted = exchange.send(ready)
        except StopIteration as done:
            self._answered_at = time.monotonic()
            return cast(Result, done.value)


class Connector:
    def __init__(self, parameters: Mapping[str, str]) -> None:
        self._parameters = parameters
        self._avoid_until: dict[str, float] = {}  # hosts that timed out

    def connect(self) -> TimedConnection:
        several = "," in self._parameters.get("host", "")
        if several and "target_session_attrs" not in self._parameters:
            return self._writable_or_any()
        return _connect(self._parameters)

    def _writable_or_any(self) -> TimedConnection:
        """libpq can insist on a primary but not prefer one, and lookups must work without one."""
        reached: list[TimedConnection] = []
        for host in sorted(conninfo_attempts(self._parameters), key=self._is_avoided):
            if reached and self._is_avoided(host):
                break
            try:
                connection = _connect(host)
                connection.timeout = PING_SECONDS
                read_only = connection.execute("SHOW transaction_read_only").fetchone() == ("on",)
            except psycopg.OperationalError as error:
                if isinstance(failure := error, errors.ConnectionTimeout):
                    self._avoid_until[_address(host)] = time.monotonic() + _AVOID_SECONDS
                continue
            reached.append(connection)
            if not read_only:
                break
        if not reached:
            raise failure
        for unused in reached[:-1]:
            unused.close()
        return reached[-1]

    def _is_avoided(self, host: Mapping[str, Any]) -> bool:
        return time.monotonic() < self._avoid_until.get(_address(host), 0)


def _address(host: Mapping[str, Any]) -> str:
    return f"{host.get('hostaddr') or host.get('host')}:{host.get('port')}"


def _connect(parameters: Mapping[str, Any]) -> TimedConnection:
    return TimedConnection.connect(**parameters, autocommit=True, prepare_threshold=None)
