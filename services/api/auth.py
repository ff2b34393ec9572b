"""Who is asking, and what they may do."""

import secrets
from dataclasses import dataclass
from functools import lru_cache
from typing import get_args
from urllib.parse import urlsplit

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from db import tokens
from db.connection.database import Database
from db.queue.jobs import JobRow
from db.tokens import TokenRow
from gridproof.errors import GridproofError
from gridproof.schemas.resources import Job
from gridproof.schemas.roles import Role
from gridproof.settings.model import Settings
from services.api import local
from services.api.refreshed import Refreshed
from workers.kinds.table import KINDS

HIDDEN_ERROR = "Only the job's submitter or an admin may see the cause."

_RANKS = {role: rank for rank, role in enumerate(get_args(Role))}
#: A revocation holds in every API process after this long.
_TRUST_SECONDS = 0.9


class Unauthorized(GridproofError):
    code = "unauthorized"


class Forbidden(GridproofError):
    code = "forbidden"


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str | None = None
    """The token's name. The only submitter without a name is the server's operator."""
    advice: str = ""
    """How to get a higher role."""

    def require(self, role: Role) -> None:
        if _RANKS[self.role] < _RANKS[role]:
            who = f"the token {self.name} has" if self.name else "you have"
            message = f"This needs the role {role}, and {who} {self.role}. {self.advice}"
            raise Forbidden(message.strip())

    def owns(self, job: JobRow | Job) -> bool:
        return self.role == "admin" or (self.name is not None and self.name == job.submitted_by)

    def can_view(self, job: JobRow | Job) -> bool:
        """Whether this caller may see the job's report, files and errors."""
        return self.owns(job) or not KINDS[job.kind].is_private

    def view(self, job: Job) -> Job:
        """The job as this caller may see it. An upload's error can quote the names in it."""
        if job.error is None or self.can_view(job):
            return job
        return job.model_copy(update={"error": HIDDEN_ERROR})


_OPERATOR = Caller("admin")
_READER = Caller("read", advice="Use the token in GRIDPROOF_TOKEN.")


class Authenticator:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._has_named_tokens = database, settings.token is not None
        configured = (settings.token, _OPERATOR), (settings.read_token, _READER)
        callers = {token.get_secret_value(): caller for token, caller in configured if token}
        #: On a server without tokens, this lets the operator in from any connection.
        self.local_key = None if callers else secrets.token_hex(16)
        if self.local_key:
            callers[self.local_key] = _OPERATOR
        # Only hashes are compared, so the time taken says nothing about a token.
        self._configured = {tokens.digest(token.encode()): callers[token] for token in callers}

        thread = CapacityLimiter(1)  # With a thread of its own, slow requests cannot hold it up.
        self.named_tokens = Refreshed(lambda: to_thread.run_sync(self._read, limiter=thread))
        public = urlsplit(settings.public_url or "")
        origins = {*settings.cors_origins, f"{public.scheme}://{public.netloc.lower()}"}
        self._trusted_origins = origins - {"*"}

    async def identify(self, request: Request) -> Caller:
        digest, is_named = _token_in(request.headers.get("authorization", ""))
        if self.local_key:
            self._refuse_other_sites(request)
        if caller := self._configured.get(digest):
            return caller
        if self.local_key:
            return _owner(request)
        if self._has_named_tokens and is_named:
            return await self._named_caller(digest)
        raise Unauthorized("This server needs a valid bearer token.")

    async def _named_caller(self, digest: bytes) -> Caller:
        # An unknown token may have been created a moment ago, through another process.
        row = (await self.named_tokens.get(_TRUST_SECONDS)).get(digest)
        row = row or (await self.named_tokens.get(max_age=0)).get(digest)
        if row is None:
            raise Unauthorized("This server does not know that token.")
        if row.revoked_at is not None:
            raise Unauthorized(f"The token {row.name} was revoked.")
        return Caller(row.role, row.name)

    def _read(self) -> dict[bytes, TokenRow]:
        with self._database.read() as connection:
            return {row.digest: row for row in tokens.listed(connection)}

    def _refuse_other_sites(self, request: Request) -> None:
        """Any page in the operator's browser can send requests to loopback.

        Its Origin gives it away, or its Host if the site has pointed its own name at this machine.
        """
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not local.names_loopback(host):
            raise Forbidden(
                "Without a token, the Host must be localhost or loopback. "
                "To serve under another name, set GRIDPROOF_TOKEN."
            )
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_foreign |= origin not in (None, f"http://{host}")
        if is_foreign and origin not in self._trusted_origins:
            raise Forbidden("Without a token, requests from other sites are refused.")


def _owner(request: Request) -> Caller:
    """The owner's proxy or tunnel makes its connections as the owner, whoever comes through it."""
    client, server = request.scope["client"], request.scope["server"]
    if local.is_forwarded(request.scope["headers"]):
        raise Unauthorized("To serve through a proxy or tunnel, this server needs GRIDPROOF_TOKEN.")
    if not local.is_own_connection(client, server):
        raise Unauthorized(
            "This server has no token, so it answers only the user who started it. "
            f"If that is you, open the link in the file sign-in-{server[1]}.url in its home."
        )
    return _OPERATOR


@lru_cache(maxsize=64)  # Hashing it for every request would take a twentieth of a lookup.
def _token_in(authorization: str) -> tuple[bytes, bool]:
    """The hash of the bearer token, and whether it has the form of a named one."""
    scheme, _, text = authorization.partition(" ")
    token = text.strip() if scheme.lower() == "bearer" else ""
    return tokens.digest(token.encode()), token.startswith(tokens.PREFIX)
