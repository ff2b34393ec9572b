"""What tokens are called, and the roles that they have."""

import re
from typing import Literal, TypeAlias

from gridproof.errors import InvalidInput, excerpt

#: Each role may do all that the ones before it may.
Role: TypeAlias = Literal["read", "submit", "judge", "admin"]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,63}")


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        rule = "up to 64 ASCII letters, digits and the marks _ . @ + -, with no mark first"
        raise InvalidInput(f"A token's name is {rule}, not {excerpt(name)}.", field="name")
    return name
