"""What answers a request: Django for pages, and our consumer for sockets."""

from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application
from django.urls import path, re_path

from torbel.play.hub import Hub
from torbel.play.sockets import PlayerSocket
from torbel.site.origins import only_our_pages
from torbel.site.wsgi_bridge import Pages


def application(hub: Hub) -> Any:
    player: Any = PlayerSocket.as_asgi(hub=hub)
    routes: Any = [path("p/<slug:token>/socket", player), re_path("", player)]
    pages = Pages(get_wsgi_application())
    return ProtocolTypeRouter({"http": pages, "websocket": only_our_pages(URLRouter(routes))})
