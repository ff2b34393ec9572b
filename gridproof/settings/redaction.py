"""Find the secrets inside settings, and blank them out of text."""

import functools
import re
from collections.abc import Iterator
from urllib.parse import unquote

# A parser that is misled by a password cuts it at one of these, and may quote a piece.
_URL_DELIMITERS = re.compile(r"[/?#@:;,&=\[\]\s]")


def in_url(url: str) -> Iterator[str]:
    """Whatever may be a password. The URL is not parsed, because it may be mistyped."""
    scheme, _, rest = url.partition("://")
    user, colon, password = rest.rpartition("@")[0].partition(":")
    if user and not colon:
        # This may be a password that lacks its colon. PostgreSQL puts user names in quotes.
        yield f'"{user}"' if scheme.startswith("postgres") else user
    for secret in (password, *re.findall(r"[?&]\w*password=([^&]+)", rest)):
        yield secret
        yield from (piece for piece in _URL_DELIMITERS.split(secret) if len(piece) >= 3)


def in_webhook_url(url: str) -> Iterator[str]:
    """Many receivers take a long word in the path or the query as their only credential."""
    yield url
    yield from in_url(url)
    after_host = re.sub(r"^\w+://[^/?]*", "", url)
    yield from (piece for piece in _URL_DELIMITERS.split(after_host) if len(piece) >= 10)


def blank_out(secrets: frozenset[str], text: str) -> str:
    return _pattern(secrets).sub("***", text) if secrets else text


@functools.lru_cache(maxsize=4)
def _pattern(secrets: frozenset[str]) -> re.Pattern[str]:
    spellings = sorted({*secrets, *map(unquote, secrets)}, key=len, reverse=True)
    # A very short secret would otherwise be found inside ordinary words.
    choices = [
        re.escape(secret) if len(secret) >= 6 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        for secret in spellings
    ]
    # Parsers change the case of what they take for a host name.
    return re.compile("|".join(choices), re.IGNORECASE)
