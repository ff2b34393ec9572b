"""Who is asking, and the named tokens."""

from datetime import datetime
from typing import Annotated, TypeAlias

from fastapi import Path, Response
from pydantic import AfterValidator, Field

from db import tokens
from db.errors import Conflict
from gridproof.findings.reports import Model
from gridproof.schemas.roles import Role, check_name
from services.api.context import AppContext, CurrentCaller
from services.api.inputs import Input
from services.api.route import Policy, new_router

router = new_router("access")

Name: TypeAlias = Annotated[str, AfterValidator(check_name)]


class Me(Model):
    name: str | None
    """Null for the tokens in the server's settings, and if the server needs no token."""
    role: Role
    named_tokens: bool
    """Whether this server can have named tokens, which takes GRIDPROOF_TOKEN."""


class TokenRequest(Input):
    name: Name = Field(examples=["nightly"])
    """Up to 64 letters, digits and the marks _ . @ + -. Jobs record it in `submitted_by`."""
    role: Role = Field(examples=["submit"])


class Token(Model):
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


class NewToken(Token):
    token: str
    """Shown this once. The server keeps only its hash."""


class Tokens(Model):
    items: list[Token]


@router.get("/me")
@Policy("read")
async def get_me(context: AppContext, caller: CurrentCaller) -> Me:
    """The name and role of the token that this request carries."""
    return Me(name=caller.name, role=caller.role, named_tokens=context.settings.token is not None)


@router.post("/tokens", status_code=201)
@Policy("admin")
def create_token(context: AppContext, body: TokenRequest, response: Response) -> NewToken:
    """The token works at once, on every API process."""
    if context.settings.token is None:
        raise Conflict("Named tokens need GRIDPROOF_TOKEN to be set on the server.")
    with context.database.write() as connection:
        row, token = tokens.create(connection, body.name, body.role)
    response.headers["Cache-Control"] = "no-store"
    return NewToken.model_validate(row._asdict() | {"token": token})


@router.get("/tokens")
@Policy("admin")
def list_tokens(context: AppContext) -> Tokens:
    """By name, and including those that are revoked."""
    with context.database.read() as connection:
        return Tokens.model_validate({"items": tokens.listed(connection)}, from_attributes=True)


@router.delete("/tokens/{name}")
@Policy("admin")
def revoke_token(context: AppContext, name: Annotated[Name, Path(examples=["nightly"])]) -> Token:
    """The token stops working on every API process within a second. Its jobs go on."""
    with context.database.write() as connection:
        row = tokens.revoke(connection, name)
    context.auth.named_tokens.expire()
    return Token.model_validate(row._asdict())
