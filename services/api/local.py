"""What stands in for tokens on a server that has none, and so listens only on loopback."""

import ipaddress
import os
import re
import socket
import struct
import sys
from functools import lru_cache
from typing import TypeAlias

SocketAddress: TypeAlias = tuple[str, int]

_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::[0-9]+)?")
#: The headers with which proxies and tunnels mark a request that they pass on.
_FORWARDED = re.compile(rb"forward|^via$|(real|client|connecting)-ip$|^tailscale-")

# These come from sock_diag(7).
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_ANY = 2**32 - 1
_REQUEST = struct.Struct("=IHH8x BB2xI 36s4xII")  # nlmsghdr, inet_diag_req_v2, inet_diag_sockid
_ENDS = struct.Struct("!HH16s16s")
_REPLY = struct.Struct("=4xH10x xB62xII")  # The message's type, and the state, uid and inode.


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(maxsize=16)
def names_loopback(host_header: str) -> bool:
    match = _HOST.fullmatch(host_header)
    return match is not None and is_loopback(match[1] or match[2])


def is_forwarded(headers: list[tuple[bytes, bytes]]) -> bool:
    return any(_FORWARDED.search(name) for name, _ in headers)


def is_own_connection(client: SocketAddress, server: SocketAddress) -> bool:
    """Whether the user who runs this process also owns the client's socket. Only Linux can tell."""
    if sys.platform != "linux":
        return False
    family = socket.AF_INET6 if ":" in client[0] else socket.AF_INET
    try:
        hosts = (socket.inet_pton(family, host) for host in (client[0], server[0]))
        ends = _ENDS.pack(client[1], server[1], *hosts)
        header = _REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_REQUEST.pack(*header, family, socket.IPPROTO_TCP, _ANY, ends, _ANY, _ANY))
            kind, state, uid, inode = _REPLY.unpack_from(kernel.recv(4096))
    except (OSError, struct.error):
        return False
    # A closed socket has no inode and shows as root's. For one that is gone altogether, the kernel
    # gives whichever socket now listens on its port.
    is_open = kind == _SOCK_DIAG_BY_FAMILY and inode != 0 and state != _TCP_LISTEN
    return bool(is_open and uid == os.geteuid())
