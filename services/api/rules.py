"""For each route: the least role that may call it, and what it may cost.

A route that is missing here is open to admins only, and fails the test that walks all routes.
"""

from dataclasses import dataclass
from typing import Literal

from gridproof.schemas.roles import Role


@dataclass(frozen=True)
class Rule:
    role: Role | None
    """None if the route needs no token."""
    body: Literal["json", "answer", "upload", "source"] = "json"
    """What a body holds, which decides its limits. Only `json` has to be short on values."""
    in_hand: int = 1000
    """How many requests one process accepts at a time. More are refused with 503 `busy`."""
    running: int | None = None
    """How many of those run at a time, where a short request can take tens of megabytes."""
    lasts: bool = True
    """Whether a request can outlast its token, which then has to be checked again on the way."""


PUBLIC, READ, ADMIN = Rule(None), Rule("read"), Rule("admin")

RULES = {
    "GET /v1/puzzles": READ,
    "GET /v1/puzzles/{puzzle}": READ,
    "GET /v1/puzzles/{puzzle}/ranges": READ,
    "GET /v1/puzzles/{puzzle}/coverage": Rule("read", running=1),
    "GET /v1/puzzles/{puzzle}/answer": Rule("read", in_hand=10_000, lasts=False),
    "POST /v1/puzzles/{puzzle}/answer": Rule("submit"),
    "POST /v1/puzzles/{puzzle}/answers": Rule("read", in_hand=200, running=1),
    "GET /v1/puzzles/{puzzle}/results": Rule("read", running=2),
    "GET /v1/puzzles/{puzzle}/export": Rule("read", in_hand=100),
    "POST /v1/puzzles/{puzzle}/check": Rule("read", "answer", in_hand=200),
    "POST /v1/puzzles/{puzzle}/gradings": Rule("submit", "upload", in_hand=32),
    "POST /v1/puzzles/{puzzle}/judgings": Rule("judge", "source", in_hand=200),
    "POST /v1/jobs": Rule("submit", running=4),
    "GET /v1/jobs": READ,
    "GET /v1/jobs/{id}": READ,
    "GET /v1/jobs/{id}/events": READ,
    "GET /v1/jobs/{id}/attempts": READ,
    # These routes also ask the `Caller` whether the job is theirs.
    "GET /v1/jobs/{id}/report": Rule("read", running=4),
    "GET /v1/jobs/{id}/results": Rule("read", in_hand=32),
    "GET /v1/jobs/{id}/rejections": Rule("read", running=2),
    "GET /v1/jobs/{id}/source": Rule("judge"),
    "POST /v1/jobs/{id}/cancel": Rule("submit"),
    "POST /v1/jobs/{id}/retry": Rule("submit"),
    # The rest concerns the service as a whole.
    "GET /v1/me": READ,
    "GET /v1/store": READ,
    "GET /v1/workers": READ,
    "GET /metrics": Rule("read", running=2),
    "GET /v1/webhooks": ADMIN,
    "GET /v1/tokens": ADMIN,
    "POST /v1/tokens": ADMIN,
    "DELETE /v1/tokens/{name}": ADMIN,
    "GET /healthz": PUBLIC,
    "GET /readyz": Rule(None, running=2),
    "GET /readyz/lookups": Rule(None, running=2),
    "GET /openapi.json": PUBLIC,
    "GET /static/{path}": PUBLIC,
    "GET /swagger/{path}": PUBLIC,
}
