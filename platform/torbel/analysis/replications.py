"""Studies in which agents play as the people of a published baseline did."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torbel.analysis.reports.baselines import shipped
from torbel.sessions.interventions import Refused
from torbel.studies.games import find_game, registered
from torbel.studies.problems import suggestion


def replications(agents: Mapping[str, Any], games: Sequence[str] = ()) -> list[dict[str, Any]]:
    """One for each game whose baselines have counts, with a treatment for each baseline and
    agent. An agent plays among its own kind."""
    known = {game: [r for r in shipped(game) if r.counts] for game in sorted(registered())}
    known = {game: results for game, results in known.items() if results}
    for game in (game for game in games if game not in known):
        hint = suggestion(game, known) or f" They are known for {', '.join(known)}."
        raise Refused(f"There are no people to compare with in {game!r}.{hint}")
    if not (
        isinstance(agents, Mapping)
        and agents
        and all(isinstance(a, Mapping) for a in agents.values())
    ):
        raise Refused('Give each agent a name and its keys, as in {"small": {"model": "..."}}.')
    return [
        {
            "name": f"scorecard-{game}",
            "agents": agents,
            "treatments": [
                {
                    "name": f"{agent}, {result.label}" if len(known[game]) > 1 else agent,
                    "players": {agent: find_game(game, Path()).players},
                    "parts": {game: result.settings | result.needs},
                }
                for agent in agents
                for result in known[game]
            ],
            "parts": [{"game": game}],
        }
        for game in dict.fromkeys(games or known)
    ]
