"""Named tokens. Only a token's hash is stored, so a copy of the database lets nobody in."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, exc, func, insert, select, update

from db.connection.sql import NOW
from db.errors import Conflict
from db.schema import tokens
from gridproof.errors import InvalidInput, excerpt

TokenRow: TypeAlias = Row[*tuple[Any, ...]]

#: Lets people and secret scanners recognise a named token.
PREFIX = "gridproof_"


class TokenNotFound(InvalidInput):
    code = "token_not_found"


def digest(token: bytes) -> bytes:
    """A token is 256 random bits, so unlike a password it needs no salt and no slow hash."""
    return hashlib.sha256(token).digest()


def create(connection: Connection, name: str, role: str) -> tuple[TokenRow, str]:
    """The new row, and the token itself, which cannot be had again."""
    token = PREFIX + secrets.token_hex(32)
    row = {"name": name, "role": role, "digest": digest(token.encode()), "created_at": NOW}
    try:
        return connection.execute(insert(tokens).values(row).returning(tokens)).one(), token
    except exc.IntegrityError:
        raise Conflict(
            f"The name {excerpt(name)} is taken. A revoked token keeps its name, "
            "so that nobody inherits its jobs.",
            field="name",
        ) from None


def revoke(connection: Connection, name: str) -> TokenRow:
    """Revoking a token again changes nothing."""
    first_time = func.coalesce(tokens.c.revoked_at, NOW)
    statement = update(tokens).where(tokens.c.name == name).values(revoked_at=first_time)
    if row := connection.execute(statement.returning(tokens)).first():
        return row
    raise TokenNotFound(f"There is no token named {excerpt(name)}.", field="name")


def listed(connection: Connection) -> Sequence[TokenRow]:
    return connection.execute(select(tokens).order_by(tokens.c.name)).all()
