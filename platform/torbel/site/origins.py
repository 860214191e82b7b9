"""Which pages may open a socket."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port, validate_host

_USUAL_PORTS = {"http": ":80", "https": ":443"}


def only_our_pages(sockets: Any) -> Any:
    async def check(scope: Any, receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1").lower() for name, value in scope["headers"]}
        # Every browser names its page's origin. A program has no visitor's authority to borrow.
        if b"origin" not in headers or _is_ours(headers[b"origin"], headers.get(b"host", "")):
            await sockets(scope, receive, send)
        else:
            await receive()
            await send({"type": "websocket.close"})

    return check


def _is_ours(origin: str, host: str) -> bool:
    public = urlsplit(settings.TORBEL_URL.lower())
    netloc = public.netloc.removesuffix(_USUAL_PORTS[public.scheme])
    if origin == f"{public.scheme}://{netloc}":
        return True
    allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return allowed and origin in (f"{public.scheme}://{host}", f"https://{host}")
