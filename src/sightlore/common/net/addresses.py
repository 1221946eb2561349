"""Keeping links from a search result away from this machine and its network."""

import asyncio
import ipaddress
import socket
from typing import Any

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_LOCAL_ENDINGS = (
    ".localhost",
    ".local",
    ".internal",
    ".intranet",
    ".lan",
    ".home",
    ".corp",
    ".arpa",
)


class PrivateAddress(Exception):
    """Not an OSError, so that the HTTP library neither retries it nor tries the next address."""


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        nat64 = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if not (carried := address.ipv4_mapped or address.sixtofour or nat64):
            return address.is_global and not (
                address.is_multicast or address.is_reserved or address.is_site_local
            )
        address = carried
    return address.is_global and not address.is_multicast


def public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Called with the very address about to be connected to, so DNS cannot change it after."""
    family, kind, protocol, _, (host, *_) = address_info
    if not is_public(host):
        raise PrivateAddress
    return socket.socket(family, kind, protocol)


async def require_public(host: str) -> None:
    """For a request through a proxy, which makes the connection itself."""
    name = host.lower().rstrip(".")
    if name.endswith(_LOCAL_ENDINGS) or not {".", ":"} & set(name):
        raise PrivateAddress
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except socket.gaierror:  # on many company networks, only the proxy can look up outside names
        if ":" in name or name.rpartition(".")[2][:1].isdigit():  # an address in an odd spelling
            raise PrivateAddress from None
        return
    if not all(is_public(str(address[0])) for *_, address in found):
        raise PrivateAddress
