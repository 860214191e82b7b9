"""The files of a publication: an index, a transcript for each society, and their styles."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import msgspec
from django.template.loader import render_to_string

from torbel.analysis.standalone import static_text
from torbel.engine.numbers import tidy
from torbel.history.stored import entries, texts
from torbel.history.transcript import Transcript, paged
from torbel.history.transcript_reader import TranscriptReader
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import ModelCall, Society
from torbel.studies.free_text import may_hold_peoples_words
from torbel_agents.calls import Call

_STATIC = ("torbel.css", "favicon.svg")


@dataclass
class Summary:
    number: int
    treatment: str
    games: str
    lineup: list[str]
    results: list[str]
    defaults: list[str]
    badges: list[str]

    @property
    def file(self) -> str:
        return f"society-{self.number}.html"


def is_withheld(society: Society, free_text: bool) -> bool:
    design = design_of(society.session_id)
    return not free_text and may_hold_peoples_words(design, society.treatment)


def files(
    societies: Sequence[Society], left_out: Mapping[str, int], free_text: bool
) -> Iterator[tuple[str, str]]:
    """By name. Societies are numbered afresh, and no session is named."""
    study = ", ".join(dict.fromkeys(society.session.name for society in societies))
    summaries = []
    for number, society in enumerate(societies, 1):
        transcript = _read(society, is_withheld(society, free_text))
        summaries.append(summary := _summary(number, society, transcript))
        context = {
            "study": study,
            "society": summary,
            "transcript": transcript,
            "players": [
                (player, [player.points.get(part) for part in transcript.games])
                for _, player in sorted(transcript.players.items())
            ],
            "previous": number - 1,
            "next": number + 1 if number < len(societies) else 0,
        }
        pages = paged(transcript.scenes)
        names = [summary.file, *(f"society-{number}-{n + 1}.html" for n in range(1, len(pages)))]
        for name, scenes in zip(names, pages, strict=True):
            page = {"scenes": scenes, "page": name, "pages": names}
            yield name, render_to_string("publishing/society.html", context | page)
    index = {"study": study, "societies": summaries, "left_out": dict(left_out)}
    yield "index.html", render_to_string("publishing/index.html", index)
    yield "transcripts.css", render_to_string("publishing/transcripts.css")
    for name in _STATIC:
        yield name, static_text(name)


def _read(society: Society, withhold: bool) -> Transcript:
    log = society.log_id
    calls = ModelCall.objects.filter(log_id=log, failure="").order_by("pk")
    reasoning = {
        ask: msgspec.json.decode(call, type=Call).reasoning
        for ask, call in calls.values_list("ask", "call")
    }
    design = design_of(society.session_id)
    reader = TranscriptReader(design, texts(log), reasoning, withhold)
    return reader.read(stored.event for stored in entries(log))


def _summary(number: int, society: Society, transcript: Transcript) -> Summary:
    session = society.session
    lineup = Counter(player.played_by for player in transcript.players.values())
    badges = {
        "Text withheld": transcript.withheld,
        "Stopped early": not transcript.completed,
        "Test session": session.test,
        "Fork: one decision was changed": session.forked_at,
        "Reproduction": session.parent_id and not session.forked_at,
    }
    return Summary(
        number,
        society.treatment,
        ", ".join(transcript.games.values()),
        [f"{count} × {name}" for name, count in sorted(lineup.items())],
        [_result(transcript, part) for part in transcript.games if transcript.completed],
        [f"{why}: {count}" for why, count in sorted(transcript.defaults.items())],
        [badge for badge, applies in badges.items() if applies],
    )


def _result(transcript: Transcript, part: int) -> str:
    players = [player for player in transcript.players.values() if part in player.points]
    scores = sorted(player.points[part] for player in players)
    best = [player for player in players if player.points[part] == scores[-1]]
    game = f"{transcript.games[part]}: " if len(transcript.games) > 1 else ""
    if len(best) == len(players):
        return f"{game}All scored {tidy(scores[0])}"
    leader = f"{best[0].name}, {best[0].played_by}" if len(best) == 1 else f"{len(best)} players"
    if scores[-1] == 1 and not any(scores[:-1]):
        return f"{game}Won by {leader}"
    return f"{game}Scores from {tidy(scores[0])} to {tidy(scores[-1])}. Highest: {leader}"
