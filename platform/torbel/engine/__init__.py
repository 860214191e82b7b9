"""All that a game needs. The engine has no Django, no clock and no network."""

from torbel.engine.chat import chat, open_floor
from torbel.engine.conformance import check_game
from torbel.engine.elicitation import beliefs, price_list, strategy_method
from torbel.engine.errors import GameError, Rejected
from torbel.engine.fields import (
    Amount,
    Boolean,
    Choice,
    Continue,
    Date,
    Effect,
    Field,
    Form,
    Integer,
    PerSeat,
    Ranking,
    SeatChoice,
    Several,
    Text,
)
from torbel.engine.game import Bot, Game, game
from torbel.engine.messages import (
    Chain,
    Figures,
    File,
    Grid,
    Image,
    Items,
    Message,
    Network,
    Note,
    OrderBook,
    Page,
    PayoffMatrix,
    Roster,
    Rows,
    Said,
    Series,
    Sound,
    as_text,
)
from torbel.engine.question import Question
from torbel.engine.quiz import QuizItem
from torbel.engine.settings import GameSettings, Rehearsal
from torbel.engine.simulation import simulate
from torbel.engine.table import Table
from torbel.engine.values import Phrase, Seat, Share
from torbel.engine.view import AskView, BotView, View

__all__ = [
    "Amount",
    "AskView",
    "Boolean",
    "Bot",
    "BotView",
    "Chain",
    "Choice",
    "Continue",
    "Date",
    "Effect",
    "Field",
    "Figures",
    "File",
    "Form",
    "Game",
    "GameError",
    "GameSettings",
    "Grid",
    "Image",
    "Integer",
    "Items",
    "Message",
    "Network",
    "Note",
    "OrderBook",
    "Page",
    "PayoffMatrix",
    "PerSeat",
    "Phrase",
    "Question",
    "QuizItem",
    "Ranking",
    "Rehearsal",
    "Rejected",
    "Roster",
    "Rows",
    "Said",
    "Seat",
    "SeatChoice",
    "Series",
    "Several",
    "Share",
    "Sound",
    "Table",
    "Text",
    "View",
    "as_text",
    "beliefs",
    "chat",
    "check_game",
    "game",
    "open_floor",
    "price_list",
    "simulate",
    "strategy_method",
]
