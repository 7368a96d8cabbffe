"""What mneia asks of a server's address, be it a team's or a model's."""

from __future__ import annotations

import ipaddress
from urllib.parse import urlsplit


def is_plain_address(address: object) -> bool:
    """An http(s) address that every parser reads alike, and that has no place for a secret."""
    if not (isinstance(address, str) and address.isprintable()) or {" ", "\\"} & set(address):
        return False
    try:
        parts = urlsplit(address)
        has_place = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    may_hold_secret = "@" in parts.netloc or parts.query or parts.fragment
    return parts.scheme in ("http", "https") and has_place and not may_hold_secret


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
