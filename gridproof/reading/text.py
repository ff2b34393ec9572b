"""The one place where bytes become text. Nothing is ever replaced: it is decoded or refused."""

import codecs

import charset_normalizer

from gridproof.errors import InvalidInput, MalformedAnswer, excerpt

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
#: Python has these among its encodings, but no file is saved in them and some take quadratic time.
_NOT_FOR_FILES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text without its byte-order mark. Raises `MalformedAnswer` if it is not text."""
    try:
        return data.decode(encoding or encoding_of(data)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise MalformedAnswer(f"The text cannot be decoded: {error}.") from None


def encoding_of(data: bytes) -> str:
    # Answers are mostly punctuation, which the default threshold takes for a wrong decoding.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise MalformedAnswer("The text is not in UTF-8, UTF-16, UTF-32 or Windows-1252.")
    return codecs.lookup(match.encoding).name


def check_encoding(name: str) -> str:
    """The standard name of the encoding that someone chose."""
    try:
        standard = codecs.lookup(name).name
        if standard not in _NOT_FOR_FILES and "0".encode(standard):  # raises unless it is for text
            return standard
    except (LookupError, ValueError):
        pass
    message = f"Unknown encoding {excerpt(name)}. Give one such as utf-8, cp1250 or shift_jis."
    raise InvalidInput(message, field="encoding")
