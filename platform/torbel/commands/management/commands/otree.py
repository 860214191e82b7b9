import asyncio
import shlex
import signal
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.otree.bridge import Bridge, Result
from torbel.otree.errors import BridgeError
from torbel.otree.live import load_adapters
from torbel.otree.options import add_options, setup_of, wanted_by
from torbel.otree.records import Records


class Command(base.Command):
    help = "Seat agents in an unmodified oTree app, beside people if you like."

    def arguments(self, parser: CommandParser) -> None:
        add_options(parser)

    def run(self, options: Namespace) -> None:
        records = Records(options.out)
        try:
            wanted = wanted_by(options)
            adapters = load_adapters(options.adapter) if options.adapter else {}
            with records.claimed(options.resume):
                bridge = Bridge(
                    options.url,
                    records,
                    setup_of(options, records),
                    wanted,
                    adapters,
                    options.patience,
                    options.reconnect,
                    tell=partial(print, flush=True),
                )
                result = asyncio.run(_until_interrupted(bridge))
        except BridgeError as refusal:
            raise CommandError(str(refusal)) from None
        except asyncio.CancelledError:
            raise CommandError("Stopped.") from None
        error = "\n".join(_troubles(result, options))
        self.report(vars(result) | ({"error": error} if error else {}), _summary(result))
        if error:
            raise CommandError(error)


async def _until_interrupted(bridge: Bridge) -> Result:
    loop, playing = asyncio.get_running_loop(), asyncio.create_task(bridge.play())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(playing.cancel))
    return await playing


def _summary(result: Result) -> Iterator[str]:
    endings = Counter((agent["state"], agent["last_page"]) for agent in result.agents)
    sure = ("finished", "parked") if result.pages else ("finished",)
    ended = sum(count for (state, _), count in endings.items() if state in sure)
    yield f"{ended} of {len(result.agents)} agents reached the end."
    for (state, page), count in endings.items():
        if state == "left":
            yield f"{count} left early: oTree showed them nothing after {page}."
        elif state == "parked" and not result.pages:
            yield f"{count} stopped at {page}, which has no button. Check that it is the last page."
    if result.sources:
        counts = ", ".join(f"{source} {count}" for source, count in result.sources.items())
        yield f"Decisions by source: {counts}."
    if result.cost:
        yield f"Model calls cost ${result.cost:,.2f}."
    yield f"The records are in {result.out}"


def _troubles(result: Result, options: Namespace) -> Iterator[str]:
    for problem in result.problems:
        yield "Could not play {app}/{page}: {problem}".format_map(problem)
    if result.sources.get("model_failure", 0) > result.sources.get("model", 0):
        yield "Most asks to the model failed. answers.csv and model_calls.jsonl say why."
    if result.stopped:
        yield result.stopped
    for person in result.held_up:
        place = "is at {app}/{page}".format_map(person) if person["page"] else "has not been seen"
        label = f" ({person['label']})" if person["label"] else ""
        yield f"The person in seat {person['id_in_session']}{label} {place}, and may be held up."
    if result.advice:
        yield result.advice
    if result.can_resume:
        adapter = ["--adapter", str(options.adapter)] if options.adapter else []
        again = ["torbel", "otree", options.url, "--resume", "--out", result.out, *adapter]
        yield f"To go on: {shlex.join(again)}"
