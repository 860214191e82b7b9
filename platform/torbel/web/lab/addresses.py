"""Whether people can follow the links that a server gives out."""

from ipaddress import ip_address
from urllib.parse import urlsplit

EVERY_INTERFACE = ("", "0.0.0.0", "::")


def only_this_computer(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def fault_in(url: str) -> str:
    """Why this cannot be TORBEL_URL, if it cannot."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if usable and parts.hostname not in EVERY_INTERFACE:
        return ""
    return (
        f"TORBEL_URL is {url!r}. Set it to the address that other computers type to reach this "
        "one, such as http://192.168.1.20:8000."
    )


def advice(host: str, port: int, url: str) -> str:
    """A warning, if links may not reach this server. `url` is TORBEL_URL, or empty."""
    parts = urlsplit(url)
    if not only_this_computer(host) and (not url or only_this_computer(parts.hostname or "")):
        return (
            f"TORBEL_URL is {url or 'not set'}, so other computers will be refused, and links and "
            "QR codes will work only on this one. Start again with this computer's address on "
            f"your network, such as TORBEL_URL=http://192.168.1.20:{port}"
        )
    if parts.scheme == "http" and (parts.port or 80) != port:
        return (
            f"TORBEL_URL leads to port {parts.port or 80}, but the server is on port {port}. "
            "Unless something forwards one to the other, links will not work. See --port."
        )
    return ""
