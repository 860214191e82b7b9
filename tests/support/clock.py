"""Moves a session's clock on, so that limits can be long and no test need wait them out."""

import json

from tests.support.people import until

# For each ask, in a study whose time a test lets run out.
LIMIT = 300


def skip(server, session, seconds=LIMIT):
    query = "UPDATE live_session SET stood_still = stood_still - ? WHERE id = ?"
    server.sql(query, seconds, session)


def progress(server, session):
    """How many entries its logs have, and whom its societies wait for: ids, or None for agents."""
    query = "SELECT participant_id, external_id FROM participants_identity WHERE session_id = ?"
    ids = dict(server.sql(query, session))
    query = "SELECT length, outcome, CAST(summary AS TEXT) FROM live_log WHERE session_id = ?"
    logs = server.sql(query, session)
    playing = [json.loads(summary) for _, outcome, summary in logs if not outcome]
    seats = (log["people"].get(str(seat)) for log in playing for seat in log.get("waiting", ()))
    return sum(length for length, _, _ in logs), {ids.get(person) for person in seats}


async def miss(server, session, id):
    """Once everyone else has answered, this person's time runs out."""
    entries, _ = await until(lambda: (now := progress(server, session))[1] == {id} and now)
    skip(server, session)
    await until(lambda: progress(server, session)[0] > entries)
