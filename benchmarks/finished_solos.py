"""Fills a session of pairs with people who have played alone at random. The last few societies get
only one. Run it as `python -m benchmarks.finished_solos SESSION HOW_MANY`."""

import os
import sys
import time
from functools import partial

import django


def fill(session: str, alone: int) -> None:
    from django.db import transaction

    from torbel.engine.driver import Driver
    from torbel.engine.events import Event
    from torbel.play.matching.stored_moves import plan_with
    from torbel.sessions.lifecycle import design_of
    from torbel.sessions.models import Participant, Solo
    from torbel.storage.logs import Append
    from torbel.storage.models import Log, Society
    from torbel.storage.writer import insert
    from torbel.studies.afterwards.moves import StoredPlay

    design, societies = design_of(session), list(Society.objects.filter(session=session))
    seats = [(s, 1) for s in societies] + [(s, 2) for s in societies[: len(societies) - alone]]
    with transaction.atomic():
        for society, seat in seats:
            visit, own = (Log.objects.create(session_id=session) for _ in range(2))
            person = Participant.objects.create(
                session_id=session, log=visit, society=society, outcome="completed"
            )
            game = StoredPlay(
                design, plan_with(design, society, seat, person.pk), society.number, {}
            )
            driver = Driver(partial(game.alone, seat), {})
            log: list[Event] = []
            while driver.unlogged or game.state.open:
                coming: list[Event] = [*driver.unlogged]
                coming = coming or [game.made_up(ask).event for ask in game.state.open.values()]
                for event in coming:
                    driver.follow(event)
                log += coming
            insert([Append(own.pk, 0, 0, None, "completed", {}, log)])
            finished = {"state": Solo.State.FINISHED, "ended": time.time(), "version": 1}
            society.solos.create(seat=seat, participant=person, log=own, **finished)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "torbel.site.settings"
    django.setup()
    fill(sys.argv[1], int(sys.argv[2]))
