"""What answers a request: Django for pages, and our consumer for sockets."""

from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application
from django.urls import path, re_path

from torbel.live.hub import Hub
from torbel.live.sockets import PlayerSocket
from torbel.site.origins import only_our_pages

_PAGE_THREADS = 16


def application(hub: Hub) -> Any:
    player: Any = PlayerSocket.as_asgi(hub=hub)
    routes: Any = [path("p/<slug:token>/socket", player), re_path("", player)]
    # Every view is synchronous. Django's ASGI handler would make a thread and a database
    # connection for each request, and cross to the event loop for each middleware.
    django: Any = get_wsgi_application()
    pages = WSGIMiddleware(django, workers=_PAGE_THREADS)
    return ProtocolTypeRouter({"http": pages, "websocket": only_our_pages(URLRouter(routes))})
