"""A person's side of the stand-in."""

import re
import time
from collections.abc import Callable
from threading import RLock
from urllib.parse import parse_qsl, urlsplit

import jwt

from torbel.rehearsal.stand_in.rules import KEY_ID, Json, new_id, signing_key


class Submission:
    """One person's place in a study. `study` is the study's id; money is in cents."""

    def __init__(
        self, study: Json, participant: str, lock: RLock, changed: Callable[[Json], None]
    ) -> None:
        self.id, self.study, self.participant = new_id(), study["id"], participant
        self._study, self._lock, self._changed, self._status = study, lock, changed, "ACTIVE"
        self.code: str | None = None
        self.bonuses: list[int] = []
        self.held_bonuses: list[int] = []
        self.return_requests: list[str] = []
        self.banned = False

    @property
    def status(self) -> str:
        return self._status

    @status.setter
    def status(self, status: str) -> None:
        with self._lock:
            self._status = status
            self._changed(self._study)

    @property
    def takes_bonus(self) -> bool:
        return not self.banned and self.status not in ("RESERVED", "ACTIVE")

    @property
    def received(self) -> int:
        reward: int = self._study["reward"] if self.status == "APPROVED" else 0
        return reward + sum(self.bonuses + self.held_bonuses)

    @property
    def link(self) -> str:
        secure = self._study.get("is_external_study_url_secure")
        return self.signed_link() if secure else self._plain_link()

    def _plain_link(self) -> str:
        ids = {"PROLIFIC_PID": self.participant, "STUDY_ID": self.study, "SESSION_ID": self.id}
        return re.sub(
            "{{%(.*?)%}}", lambda m: ids.get(m[1], m[0]), self._study["external_study_url"]
        )

    def signed_link(self, **overrides: object) -> str:
        url, now = self._plain_link(), int(time.time())
        ours = dict(parse_qsl(urlsplit(url).query), workspace_id=self._study["workspace"])
        claims: Json = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": url}
        claims |= {"sub": self.id, "prolific": ours, **overrides}
        token = jwt.encode(claims, signing_key(), "RS256", {"kid": KEY_ID})
        return f"{url}{'&' if '?' in url else '?'}prolific_token={token}"

    def complete(self, code: str) -> None:
        codes = self._study["completion_codes"]
        actions = {a["action"]: a for c in codes if c["code"] == code for a in c["actions"]}
        with self._lock:
            self.code = code
            self.status = "APPROVED" if "AUTOMATICALLY_APPROVE" in actions else "AWAITING REVIEW"
            if "REQUEST_RETURN" in actions:
                self.return_requests.append(actions["REQUEST_RETURN"]["return_reason"])
