from argparse import Namespace

from django.conf import settings
from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.site.listening import bind
from torbel.site.server import serve
from torbel.studies import arguments
from torbel.web.console.accounts import first


class Command(base.Command):
    help = "Start the server, with its embedded worker unless REDIS_URL is set."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            help="0.0.0.0 admits other computers, at the address in TORBEL_URL",
        )
        parser.add_argument(
            "--port", type=arguments.port, default=8000, help="the port to listen on"
        )

    def run(self, options: Namespace) -> None:
        elsewhere = settings.TORBEL_URL
        bound = bind(options.host, options.port)
        console = f"{settings.TORBEL_URL}/console/"
        links = {"url": settings.TORBEL_URL, "console_url": console}
        lines = [f"Serving. The console is at {console}"]
        if first.is_wanted():
            links["setup_url"] = first.link()
            lines.append(f"It has no account yet. Make the first at {links['setup_url']}")
        if elsewhere != settings.TORBEL_URL:
            lines.append(
                f"For other commands, set TORBEL_URL={settings.TORBEL_URL}, "
                f"or their links will lead to {elsewhere}."
            )
        serve(bound, lambda: self.report(links, lines))
