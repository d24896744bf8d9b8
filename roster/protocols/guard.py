"""Keep strangers' endpoints away from the operator's own network."""

import errno
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Any

from roster.protocols.urls import split_url

NOT_PUBLIC = "The address is not on the public internet, and the operator has not allowed it."

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# `is_global` passes these in some or all versions of Python.
_SPECIAL = (
    IPv4Network("168.63.129.16/32"),  # Azure's host agent
    IPv4Network("192.0.0.0/24"),
    IPv4Network("192.88.99.0/24"),
    IPv4Network("224.0.0.0/4"),
    IPv6Network("2001::/23"),  # includes Teredo
    IPv6Network("3fff::/20"),
)
_PRIVATE_NAMES = (".localhost", ".local", ".localdomain", ".internal", ".home.arpa")


class AddressRefused(OSError):
    """An OSError, so that a connector goes on to the host's other addresses."""

    def __init__(self) -> None:
        super().__init__(errno.EACCES, NOT_PUBLIC)


def is_public(address: str) -> bool:
    """Whether an IP address is on the public internet. One that wraps IPv4 is judged by that."""
    try:
        ip = _unwrapped(ip_address(address))
    except ValueError:
        return False
    if ip.version == 6 and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not any(ip in network for network in _SPECIAL)


def is_allowed(url: str, allowed_hosts: Collection[str]) -> bool:
    """Whether the operator has named this URL's host, alone or with its port."""
    parts = split_url(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    host = parts.netloc.removesuffix(f":{port}")
    names = {parts.hostname, host, f"{host}:{port}"}
    return any(allowed.strip().lower() in names for allowed in allowed_hosts)


def check_url(url: str, allowed_hosts: Collection[str] = ()) -> None:
    """Raise ValueError if a stranger may not use `url`.

    No name is looked up, since DNS can change: `open_public_socket` has the last word.
    """
    if is_allowed(url, allowed_hosts):
        return
    parts = split_url(url)
    if not _may_be_public(parts.hostname or ""):
        raise ValueError(NOT_PUBLIC)
    if parts.scheme != "https":
        raise ValueError("The URL must use HTTPS, so that the key is not sent in the clear.")


def open_public_socket(info: tuple[int, int, int, str, tuple[Any, ...]]) -> socket.socket:
    """Make the socket for one result of `getaddrinfo`, if its address is public."""
    family, kind, protocol, _, address = info
    if not is_public(address[0]):
        raise AddressRefused
    return socket.socket(family, kind, protocol)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip


def _may_be_public(host: str) -> bool:
    # No top-level domain starts with a digit, so this also catches 127.1, 0x7f000001 and the like.
    if ":" in host or host.rpartition(".")[2][0].isdigit():
        return is_public(host)
    return "." in host and not host.endswith(_PRIVATE_NAMES)
