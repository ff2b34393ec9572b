"""Other people's text: decoding it, and making it safe to store, to compare and to pass on.

A byte-order mark decides the encoding, then the user's choice, then UTF-8. Nothing is guessed.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

import re
import unicodedata

import webencodings

from gridproof.errors import InvalidInput, excerpt

#: These are invisible themselves, but change how Persian, Indic scripts and emoji look.
_JOINERS = "\u200c\u200d"
# Where lists are separated by semicolons, a spreadsheet starts a new cell after each of those too.
_START_OF_CELL = "(?:^|(?<=;))"
_BEFORE_FORMULA = r"""(?=[\s"']*[=+\-@\uff1d\uff0b\uff0d\uff20])"""
_UNGUARDED = re.compile(f"{_START_OF_CELL}{_BEFORE_FORMULA}")
_GUARD = re.compile(f"{_START_OF_CELL}'{_BEFORE_FORMULA}")


def decode(data: bytes, errors: str = "replace") -> str:
    """A source or an answer as text.

    No verdict hangs on a letter outside ASCII, so by default one that is not UTF-8 is replaced.
    """
    return str(webencodings.decode(data, "utf-8", errors)[0])


def check_encoding(label: str) -> str:
    """The standard name of the encoding that someone chose."""
    if found := webencodings.lookup(label):
        return str(found.name)
    message = f"Unknown encoding {excerpt(label)}. Give one such as utf-8, cp1250 or shift_jis."
    raise InvalidInput(message, field="encoding")


def storable(text: str, width: int) -> str:
    """Bound `text`, and replace what a database or a terminal would choke on."""
    if len(text) > width:
        text = text[: width - 1] + "…"
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def one_line(text: str, width: int) -> str:
    return storable(" ".join(text[: 2 * width].split()), width)


def as_seen(text: str) -> str:
    """Make spellings that look the same equal: drop invisible characters and extra spaces."""
    if not text.isprintable():
        text = "".join(
            c
            for c in text
            if c.isspace() or c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf")
        )
    return unicodedata.normalize("NFC", " ".join(text.split()))


def inert(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would take for a formula."""
    return _UNGUARDED.sub("'", text)


def from_inert(text: str) -> str:
    """The text that `inert` was given."""
    return _GUARD.sub("", text)
