"""The one place where bytes become text.

A byte-order mark decides the encoding, then the user's choice, then UTF-8. Nothing is guessed.
"""

from collections.abc import Iterable, Iterator

import webencodings

from gridproof.errors import InvalidInput, excerpt


def decode(data: bytes, errors: str = "replace") -> str:
    """A source or an answer as text.

    No verdict hangs on a letter outside ASCII, so by default one that is not UTF-8 is replaced.
    """
    pieces, _ = decode_pieces([data], errors=errors)
    return "".join(pieces)


def decode_pieces(
    pieces: Iterable[bytes], encoding: str | None = None, errors: str = "strict"
) -> tuple[Iterator[str], str]:
    """The text, which is decoded as it is read, and the name of its encoding."""
    text, used = webencodings.iter_decode(pieces, check_encoding(encoding or "utf-8"), errors)
    return text, used.name


def check_encoding(label: str) -> str:
    """The standard name of the encoding that someone chose."""
    if found := webencodings.lookup(label):
        return str(found.name)
    message = f"Unknown encoding {excerpt(label)}. Give one such as utf-8, cp1250 or shift_jis."
    raise InvalidInput(message, field="encoding")
