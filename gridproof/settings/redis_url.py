"""Check a Redis URL, and write it in a form that Celery cannot misread.

No message here quotes the URL: when it is mistyped, any part of it may be the password.
"""

import re
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

_MISTYPED = (
    "must look like redis://:PASSWORD@HOST:PORT/NUMBER. "
    "In the password, write / as %2F, # as %23, ? as %3F and [ as %5B"
)
_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_OPTIONS = ("db", "password", "ssl_cert_reqs", "ssl_check_hostname", *_FILES)


def for_celery(url: str) -> str:
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018 (reading it checks it)
    except ValueError:
        raise ValueError(_MISTYPED) from None
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    number = options.pop("db", parts.path.strip("/") or "0")
    if "#" in url or not re.fullmatch(r"[0-9]*:[0-9]+", f"{parts.path.strip('/')}:{number}"):
        raise ValueError(_MISTYPED)
    if not options.keys() <= set(_OPTIONS):
        raise ValueError(f"{_MISTYPED}. The options are {', '.join(_OPTIONS)}")

    if parts.scheme == "rediss" or any(name.startswith("ssl_") for name in options):
        # Unless it is told otherwise, Celery accepts any certificate.
        wanted = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        if wanted not in ("required", "optional", "none"):
            raise ValueError("ssl_cert_reqs must be required or none")
        options["ssl_cert_reqs"] = wanted
    netloc = quote(parts.netloc, safe="%:@[]")
    return f"{parts.scheme}://{netloc}/{number}?{urlencode(options)}".removesuffix("?")
