"""The wording in the source, for branches that no test's play reaches."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENGINE = ROOT / "platform/torbel/engine/language.py"
AGENTS = ROOT / "agents/torbel_agents/wording.py"
GAMES = ROOT / "experiments/torbel_experiments"

# By a file beside each catalogue, the files whose every sentence is for players.
SPEAKING = {
    ENGINE: "branch chat disclosure lens numbers quiz society survey table view "
    "assistants real_time "
    "fields/base fields/compound fields/numeric fields/simple "
    "personality generations/population generations/strategies "
    "../play/exit_page ../sessions/steps ../web/participant_views ../payments/earnings "
    "../web/notices ../play/answering ../play/sockets ../studies/disclosure ../recruiters/pages "
    "../web/booking_views generations/inheritance fields/lists questionnaire/answers "
    "questionnaire/pages elicitation",
    AGENTS: "asking history output pictures prompts questions",
    GAMES / "donor/rules.py": "appeals bots decision probe quiz rules settling trace",
    GAMES / "public_goods/rules.py": "bots quiz rules screens talk",
    GAMES / "bargaining/rules.py": "bots news phrases questions quiz reading rules",
    GAMES / "island/rules.py": "bots phases quiz rules state talk voting",
    GAMES / "commons/rules.py": "diary evidence experience hidden_rule intentions notebook quiz "
    "beliefs rules steps surroundings talk tally words goals/goal goals/screen goals/trial",
}
_FOR_RESEARCHERS = {"GameError", "ValueError", "TypeError", "compile", "exception", "Reply"}
_NOT_SHOWN = {
    "Goal | None",
    "The time ran out before the model replied.",
    "The call was cancelled before the reply came.",
    "offer reader",
    "text/calendar; charset=utf-8",
    'attachment; filename="appointment.ics"',
}


def has_words(text):
    return bool(re.search("[A-Za-z]{2}", re.sub(r"\{\w+\}", "", text)))


def sentences(beside):
    for name in SPEAKING[beside].split():
        yield from _sentences(ast.parse((beside.parent / f"{name}.py").read_text()))


def _sentences(node):
    match node:
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr() | ast.AnnAssign(value=None):
            return
        case ast.FunctionDef(name="honesty_problems"):
            return
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if (
            name in _FOR_RESEARCHERS
        ):
            return
        case ast.Constant(value=str(text)) if " " in text.strip() and has_words(text):
            yield from {text} - _NOT_SHOWN
    for child in ast.iter_child_nodes(node):
        yield from _sentences(child)
