"""The design of a preview: one society of one treatment, with a researcher among bots."""

from collections import Counter
from pathlib import Path

from pydantic import TypeAdapter

from torbel.studies.design import Design
from torbel.studies.games import find_game
from torbel.studies.payment import Payment
from torbel.studies.schema import HUMAN, BotAgent, ModelAgent, Study, Treatment

SECONDS = 1800
NAME_ENDING = " (preview)"
# The file that marks a preview, and keeps the models that it replaced. No uploaded or stored
# file can have this name.
MODELS_FILE = "preview/models.json"
_MODELS = TypeAdapter(dict[str, ModelAgent])
_WHOSE_SEAT_FIRST = ("person", "model", "learned", "recording", "bot")
_ANY_GAMES_BOT = "random"
_NO_CONSENT = "This is a preview. The study has no consent form, since it seats no people."
_PATIENT = {
    "recruiter": "link",
    "lobby_seconds": 2 * SECONDS,
    "reading_seconds": SECONDS,
    "quiz_failure": "continue",
    "pace_seconds": 0.5,
    "dropout_after": 100,
}


def is_preview(design: Design) -> bool:
    return MODELS_FILE in design.files


def replaced_models(preview: Design) -> dict[str, ModelAgent]:
    return _MODELS.validate_json(preview.files[MODELS_FILE])


def able_bots(design: Design) -> list[str]:
    """Those that can play every game of the study, with the demo's choice first."""
    found = (
        find_game(part.game, Path(design.folder), design.sources) for part in design.study.parts
    )
    games = [game for game in found if game.scored]
    liked = [name for game in games for name in (*game.demo.get("bots", ()), *game.bots)]
    names = dict.fromkeys([*liked, _ANY_GAMES_BOT])
    return [name for name in names if all(name in game.bots for game in games)]


def preview_design(design: Design, treatment: str, seats: int, bot: str) -> Design:
    """The parts stay as they were frozen, so the rules and the wording are the treatment's own."""
    study, cell = design.study, design.cells[treatment]
    models = {name: agent for name, agent in study.agents.items() if isinstance(agent, ModelAgent)}
    filler = f"preview-{bot}"
    # A setting may give an agent a job that the game's own bots cannot do, such as mediating.
    assistants = Counter(given.agent for given in study.treatment(treatment).assistants)
    bots = dict.fromkeys(assistants, bot)
    bots |= {name: _ANY_GAMES_BOT for part in cell for name in Counter(part.agents) - assistants}
    agents = {filler: BotAgent(bot=bot)} | {
        name: agent if isinstance(agent, BotAgent) else BotAgent(bot=bots[name])
        for name, agent in study.agents.items()
        if isinstance(agent, BotAgent) or name in bots
    }
    substitute = study.participants.substitute and filler
    return Design(
        study=Study(
            name=study.name[:90] + NAME_ENDING,
            title=study.title,
            language=study.language,
            seed=study.seed,
            logo=study.logo,
            accent=study.accent,
            shuffle_seats=study.shuffle_seats,
            shuffle_parts=study.shuffle_parts,
            payment=Payment(currency=study.payment.currency),
            participants=study.participants.model_copy(
                update={**_PATIENT, "substitute": substitute}
            ),
            ethics=study.ethics,
            wave=study.wave,
            screening=study.screening and study.screening.model_copy(update={"require": "true"}),
            agents={**agents},
            treatments=[_reseated(design, study.treatment(treatment), seats, filler)],
            parts=study.parts,
        ),
        seed=design.seed,
        folder=design.folder,
        consent=design.consent or _NO_CONSENT,
        debrief=design.debrief,
        cells={
            treatment: [p.model_copy(update={"seconds": max(p.seconds, SECONDS)}) for p in cell]
        },
        files=design.files | {MODELS_FILE: _MODELS.dump_json(models)},
        code=design.code,
        shown_files=design.shown_files,
        participant_data=design.participant_data
        and design.participant_data.model_copy(update={"rows": {}}),
        wording=design.wording,
        codebook=design.codebook,
        sources=design.sources,
        policies=design.policies,
        policy_files=design.policy_files,
    )


def _reseated(design: Design, treatment: Treatment, seats: int, filler: str) -> Treatment:
    lineup = design.lineup(treatment.name, 1, range(treatment.people))
    # The order of `players` decides the seats, whether or not they are then shuffled.
    listed = {name: place for place, name in enumerate(treatment.players)}
    lineup.sort(key=lambda occupant: listed.get(occupant.agent, len(listed)))
    taken = sorted(range(treatment.size), key=lambda at: _WHOSE_SEAT_FIRST.index(lineup[at].kind))[
        :seats
    ]
    players = Counter(
        HUMAN if at in taken else occupant.agent if occupant.kind == "bot" else filler
        for at, occupant in enumerate(lineup)
    )
    return treatment.model_copy(update={"players": dict(players), "pool": []})
