"""What the stand-in accepts, and how it refuses the rest."""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from cryptography.hazmat.primitives.asymmetric import rsa

PREFIX, JWKS, KEY_ID = "/api/v1", "/.well-known/study/jwks.json", "stand-in-key"
FEE = 1 / 3  # on rewards and bonuses; the real rate is unconfirmed
CODE_TYPES = """COMPLETED FAILED_ATTENTION_CHECK FOLLOW_UP_STUDY GIVE_BONUS INCOMPATIBLE_DEVICE
    NO_CONSENT FIXED_SCREENOUT SCREENED_IN SCREENED_OUT OTHER""".split()  # noqa: SIM905
ACTIONS: dict[str, Sequence[str]] = {  # each with the keys that it needs
    **dict.fromkeys(["AUTOMATICALLY_APPROVE", "MANUALLY_REVIEW", "DYNAMIC_PAYMENT"], ()),
    "REQUEST_RETURN": ["return_reason"],
    "ADD_TO_PARTICIPANT_GROUP": ["participant_group"],
    "REMOVE_FROM_PARTICIPANT_GROUP": ["participant_group"],
    "FIXED_SCREEN_OUT_PAYMENT": ["fixed_screen_out_reward", "slots"],
}
TRANSITIONS = {
    "PUBLISH": {"UNPUBLISHED": "ACTIVE"},
    "PAUSE": {"ACTIVE": "PAUSED"},
    "START": {"PAUSED": "ACTIVE"},
    "STOP": {"ACTIVE": "COMPLETED", "PAUSED": "COMPLETED"},
}
PLACES, CHANGE = "total_available_places", "submission.status.change"
EVENTS = (CHANGE, "study.status.change", "study.progress.change", "study.has_high_return_rate")
Json = dict[str, Any]
T = TypeVar("T")
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

ROUTES: list[tuple[str, str, int, Callable[..., Any]]] = []


class Refused(Exception):
    """Its arguments are a status and a detail."""


def require(condition: T | None, detail: object, status: int = 400) -> T:
    if not condition:
        raise Refused(status, detail)
    return condition


def route(method: str, pattern: str, status: int = 200) -> Callable[[Endpoint], Endpoint]:
    def register(endpoint: Endpoint) -> Endpoint:
        ROUTES.append((method, pattern.replace("*", "([^/]+)"), status, endpoint))
        return endpoint

    return register


def new_id() -> str:
    return secrets.token_hex(12)


@cache
def signing_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, 2048)


def find(table: Mapping[str, T], key: object, status: int = 404) -> T:
    return require(
        table.get(key) if isinstance(key, str) else None, f"{key} was not found.", status
    )


def list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) and each for each in value)


def whole_number(query: Json, key: str, default: str) -> int:
    return int(require(re.fullmatch(r"[1-9]\d*", query.get(key, default)), f"Bad {key}.")[0])


def page_of(rows: list[Json], query: Json) -> Json:
    offset = int(require(re.fullmatch(r"\d+", query.get("offset", "0")), "Bad offset.")[0])
    return {"results": rows[offset:][: min(whole_number(query, "limit", "20"), 20)]}


def error_reply(status: int, detail: object) -> tuple[int, Json]:
    error = {"status": status, "error_code": status, "title": "Refused", "detail": detail}
    return status, {"error": error | {"additional_information": None}}


def check_study(study: Json) -> None:
    for key in ("name", "description", "external_study_url"):
        require(list_of(str, [study.get(key)]), {key: ["Text is required."]})
    for key in (PLACES, "estimated_completion_time", "reward"):
        require(type(study.get(key)) is int and study[key] > 0, {key: ["An integer is required."]})
    require(re.match("https?://.", study["external_study_url"]), "Bad external_study_url.")
    require(study.get("prolific_id_option") == "url_parameters", "Bad prolific_id_option.")
    minutes = study["estimated_completion_time"]
    least = 2 + 2 * minutes + 2 * minutes**0.5
    allowed = study.get("maximum_allowed_time", least)
    require(type(allowed) in (int, float) and allowed >= least, "maximum_allowed_time is too low.")
    filters: Any = study.get("filters")
    codes: Any = study.get("completion_codes")
    require(list_of(dict, filters) and all(f.get("filter_id") for f in filters), "Bad filters.")
    require(list_of(dict, codes), "completion_codes must be a list of codes.")
    names = [code.get("code") for code in codes]
    require(list_of(str, names) and len(set(names)) == len(names), "Codes must be unique text.")
    for code in codes:
        require(code.get("code_type") in CODE_TYPES, "Unknown code_type.")
        require(code.get("actor", "participant") in ("participant", "researcher"), "Unknown actor.")
        require(list_of(dict, code.get("actions")), "A code needs a list of actions.")
        for action in code["actions"]:
            require(action.get("action") in list(ACTIONS), "Unknown action.")
            for key in ACTIONS[action["action"]]:
                require(action.get(key), {key: ["This action requires it."]})
            require(action.get("fixed_screen_out_reward", 0) < study["reward"], "Reward too high.")
