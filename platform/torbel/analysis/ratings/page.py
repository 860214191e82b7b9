"""The leaderboard as the console shows it, and as one HTML file."""

import math
from typing import Any

from torbel.analysis.ratings.board import Board, Rating
from torbel.analysis.ratings.contests import CAUSES
from torbel.analysis.standalone import one_file, static_text

_SIGMAS = 2
_TICK = 5
_KINDS = {"person": "people", "learned": "learned policy"}


def causes(rating: Rating) -> str:
    return ", ".join(f"{CAUSES[cause]} {count:,}" for cause, count in rating.caused.items())


def context(board: Board) -> dict[str, Any]:
    rated = [rating for rating in board.ratings if rating.games]
    ends = [r.mu + side * _SIGMAS * r.sigma for r in rated for side in (-1, 1)] or [0]
    low, high = _TICK * math.floor(min(ends) / _TICK), _TICK * (max(ends) // _TICK + 1)

    def across(value: float) -> str:
        return f"{(value - low) / (high - low):.2%}"

    rows = [
        {
            "rating": rating,
            "kind": _KINDS.get(rating.kind, rating.kind),
            "margin": _SIGMAS * rating.sigma,
            "causes": causes(rating),
            "from": across(rating.mu - _SIGMAS * rating.sigma),
            "at": across(rating.mu),
            "to": across(rating.mu + _SIGMAS * rating.sigma),
        }
        for rating in board.ratings
    ]
    return {"board": board, "rows": rows, "low": low, "high": int(high)}


def static_page(board: Board) -> str:
    own = {"kind": "leaderboard", "style": static_text("console/leaderboard.css")}
    return one_file("ratings/page.html", board.sessions, context(board) | own)
