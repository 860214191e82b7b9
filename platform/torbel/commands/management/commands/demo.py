import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from torbel.commands import base
from torbel.sessions.entry import admit
from torbel.sessions.lifecycle import open_session
from torbel.site.listening import bind
from torbel.site.server import serve
from torbel.studies import arguments
from torbel.studies.demo import demo_design
from torbel.web.console.tokens import one_time_link


class Command(base.Command):
    help = "Serve a short game with a seat for you, and print the links to it and to the console."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--game", default="donor", help="one of `torbel games`, or file.py:name"
        )
        parser.add_argument("--model", help="seat this model in place of bots, as provider:name")
        parser.add_argument(
            "--base-url", metavar="URL", help="the model's server, if not its provider's"
        )
        parser.add_argument(
            "--port", type=arguments.port, default=8000, help="the port to listen on"
        )

    def run(self, options: Namespace) -> None:
        design = demo_design(options.game, options.model, options.base_url, Path.cwd())
        bound = bind("127.0.0.1", options.port)
        session = open_session(design, test=True)
        links: dict[str, Any] = {
            "session": session.pk,
            "join_url": session.join_url,
            "player_url": settings.TORBEL_URL + reverse("play", args=[admit(session, "you").token]),
            "console_url": one_time_link(session),
            "gallery_url": settings.TORBEL_URL + reverse("console:games"),
        }
        # After `make demo`, the virtualenv is not active.
        program = "torbel" if shutil.which("torbel") else f"{shlex.quote(sys.executable)} -m torbel"
        others = options.model or "scripted bots, not language models. --model seats a model"
        lines = [
            f"The other players are {others}.",
            "",
            f"  Play:     {links['player_url']}",
            f"  Console:  {links['console_url']}",
            f"  Gallery:  {links['gallery_url']}",
            "",
            "The console's link signs you in once. Then the gallery lets you play any game.",
            "Ctrl-C stops the server.",
            f"For the data: {program} export {session.pk} --out demo-data",
        ]
        serve(bound, lambda: self.report(links, lines))
