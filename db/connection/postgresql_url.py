"""Turn a PostgreSQL URL, as providers print it, into libpq's connection parameters.

No message here quotes the URL: when it is mistyped, any part of it may be the password.
"""

import re
from urllib.parse import unquote

from psycopg import pq
from sqlalchemy import exc, make_url

from gridproof.errors import InvalidInput

_MISTYPED = (
    "GRIDPROOF_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME. "
    "In the password, write @ as %40."
)
_URL = re.compile(
    r"(?P<start>[\w+]+://([^:/]*(:[^@]*)?@)?)"
    r"(?P<hosts>[^/?@]*)"
    r"(?P<end>(/[^?@]*)?(\?[^=@]*(=.*)?)?)"  # an @ anywhere else here is part of a password
)
_ADDRESS = re.compile(r"(?:\[([^]]+)\]|([^:]*))(?::([0-9]{0,5}))?")


def parameters(text: str) -> dict[str, str]:
    """SQLAlchemy's parser takes a bare `/` or `#` in a password, but not a list of hosts."""
    if not (parts := _URL.fullmatch(text)):
        raise InvalidInput(_MISTYPED)
    try:
        url = make_url(parts["start"] + parts["end"])
    except (exc.ArgumentError, ValueError):
        raise InvalidInput(_MISTYPED) from None

    options = {name: ",".join(values) for name, values in url.normalized_query.items()}
    listed = options.get("host", "")
    addresses = options.pop("host") if re.search(r"^[^:/]+:\d+(,|$)", listed) else parts["hosts"]
    found = _hosts_and_ports(addresses)
    found |= {"user": url.username or "", "password": url.password or ""}
    found |= {"dbname": url.database or ""}

    if "ssl" in options:  # JDBC's spelling
        mode = options.pop("ssl").lower()
        found["sslmode"] = {"true": "require", "false": "disable"}.get(mode, mode)
    options.pop("pgbouncer", None)  # Prisma's hint, which changes nothing here
    if not options.keys() <= {option.keyword.decode() for option in pq.Conninfo.get_defaults()}:
        raise InvalidInput(
            "GRIDPROOF_DATABASE_URL has an option after its ? that libpq does not know. "
            "Those that it knows include sslmode, sslrootcert, connect_timeout and options."
        )
    return {name: value for name, value in (found | options).items() if value}


def _hosts_and_ports(addresses: str) -> dict[str, str]:
    hosts, ports = [], []
    for address in addresses.split(","):
        if not (match := _ADDRESS.fullmatch(address)):
            raise InvalidInput(_MISTYPED)
        hosts.append(unquote(match[1] or match[2]))
        ports.append(match[3] or "")
    return {"host": ",".join(hosts), "port": ",".join(ports) if any(ports) else ""}
