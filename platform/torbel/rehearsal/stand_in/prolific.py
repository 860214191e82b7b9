"""The stand-in's state and endpoints. It is not Prolific, and its money is not real."""

import base64
import hmac
import json
import re
import secrets
import threading
import time
from collections.abc import Callable
from decimal import Decimal
from types import SimpleNamespace
from typing import Any, Self
from urllib.parse import urlencode

import jwt

from torbel.rehearsal.stand_in.rules import (
    CHANGE,
    EVENTS,
    FEE,
    JWKS,
    KEY_ID,
    PLACES,
    PREFIX,
    ROUTES,
    TRANSITIONS,
    Json,
    check_study,
    find,
    list_of,
    new_id,
    page_of,
    require,
    route,
    signing_key,
    whole_number,
)
from torbel.rehearsal.stand_in.serving import Fault, Handler, Server
from torbel.rehearsal.stand_in.submission import Submission


class Prolific:
    TOKEN = "dummy-prolific-token"

    def __init__(self, currency: str = "GBP", balance: int = 1_000_000) -> None:
        self.currency, self.balance = currency, balance
        self.secret: str | None = None
        self.workspaces = [{"id": new_id(), "title": "Stand-in workspace"}]
        self.projects = [{"id": new_id(), "title": "First", "workspace": self.workspaces[0]["id"]}]
        self.studies: dict[str, Json] = {}
        self.submissions: dict[str, Submission] = {}
        self.batches: list[SimpleNamespace] = []
        self.subscriptions: list[Json] = []
        self._handshakes: dict[str, str] = {}
        self.lock, self.user = threading.RLock(), {"id": new_id()}
        self.reset()

    def __enter__(self) -> Self:
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.prolific = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{PREFIX}"
        self.environment = {"PROLIFIC_API_URL": self.url, "PROLIFIC_API_TOKEN": self.TOKEN}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.down = True  # for connections that are still open
        self._server.shutdown()
        self._server.server_close()

    def reset(self) -> None:
        self.fault: Callable[[str, str], Fault | None] | None = None
        self.requests: list[tuple[str, str]] = []
        self.down = self.hold_bonuses = False

    def has_place(self, study_id: str) -> bool:
        with self.lock:
            study = self.studies[study_id]
            return bool(study["status"] == "ACTIVE" and len(self._holders(study)) < study[PLACES])

    def start(self, study_id: str, participant: str | None = None) -> Submission:
        with self.lock:
            assert self.has_place(study_id), "The study is not active, or has no free place."
            study = self.studies[study_id]
            submission = Submission(study, participant or new_id(), self.lock, self.close_if_full)
            return self.submissions.setdefault(submission.id, submission)

    def release_bonuses(self) -> None:
        with self.lock:
            self.hold_bonuses = False
            for each in self.submissions.values():
                self.balance -= round(sum(each.held_bonuses) * (1 + FEE))
                each.bonuses, each.held_bonuses = each.bonuses + each.held_bonuses, []

    def webhook(
        self, submission: Submission, secret: str | None = None, event_id: str | None = None
    ) -> tuple[dict[str, str], bytes]:
        secret = secret or self.secret
        assert secret, "The workspace has no secret to sign with."
        notice = {"resource_id": submission.id, "event_type": CHANGE, "status": submission.status}
        body = json.dumps(notice | {"participant_id": submission.participant}).encode()
        now = str(int(time.time()))
        digest = hmac.digest(secret.encode(), now.encode() + body, "sha256")
        headers = {"X-Prolific-Request-Signature": base64.b64encode(digest).decode()}
        headers |= {"X-Prolific-Request-Timestamp": now, "X-Timestamp": now}
        return headers | {"X-Event-ID": event_id or new_id()}, body

    def close_if_full(self, study: Json) -> None:
        finished = [s for s in self._holders(study) if s.status not in ("RESERVED", "ACTIVE")]
        if study["status"] == "ACTIVE" and len(finished) >= study[PLACES]:
            study["status"] = "AWAITING REVIEW"

    def answer(self, method: str, path: str, data: Json) -> tuple[int, object, str]:
        """Status, body and extra headers. `data` is a GET's query or another request's JSON."""
        known = [(r, found) for r in ROUTES if (found := re.fullmatch(r[1], path))]
        require(known, "No such endpoint.", 404)
        allowed = require([k for k in known if k[0][0] == method], "Method not allowed.", 405)
        (_, _, status, endpoint), found = allowed[0]
        with self.lock:
            body = endpoint(self, data, *found.groups())
            secret = status == 201 and self._handshakes.get(body.get("id"))
            return (
                status,
                json.loads(json.dumps(body)),
                f"X-Hook-Secret: {secret}\r\n" * bool(secret),
            )

    def _in(self, study: Json) -> list[Submission]:
        return [each for each in self.submissions.values() if each.study == study["id"]]

    def _holders(self, study: Json) -> list[Submission]:
        return [s for s in self._in(study) if s.status not in ("RETURNED", "TIMED-OUT", "REJECTED")]

    def _workspace(self, key: object, status: int = 404) -> str:
        return find({each["id"]: each for each in self.workspaces}, key, status)["id"]

    def _spend(self, cents: int) -> None:
        require(round(cents * (1 + FEE)) <= self.balance, "The workspace has insufficient funds.")
        self.balance -= round(cents * (1 + FEE))

    @route("GET", "/users/me/")
    def _me(self, _: object) -> Json:
        return self.user

    @route("GET", "/workspaces/")
    def _workspaces(self, query: Json) -> Json:
        return page_of(self.workspaces, query)

    @route("GET", "/workspaces/*/balance/")
    def _balance(self, _: object, key: str) -> Json:
        self._workspace(key)
        return {"currency_code": self.currency, "available_balance": self.balance}

    @route("GET", "/workspaces/*/projects/")
    def _projects(self, query: Json, key: str) -> Json:
        workspace = self._workspace(key)
        return page_of([each for each in self.projects if each["workspace"] == workspace], query)

    @route("POST", "/workspaces/*/projects/", 201)
    def _add_project(self, body: Json, key: str) -> Json:
        title = require(body.get("title"), {"title": ["This field is required."]})
        self.projects.append({"id": new_id(), "title": title, "workspace": self._workspace(key)})
        return self.projects[-1]

    @route("POST", "/studies/", 201)
    def _add_study(self, body: Json) -> Json:
        study = {"project": self.projects[0]["id"], **body, "id": new_id(), "status": "UNPUBLISHED"}
        check_study(study)
        project = find({each["id"]: each for each in self.projects}, study["project"], 400)
        return self.studies.setdefault(study["id"], study | {"workspace": project["workspace"]})

    @route("GET", "/studies/")
    def _list_studies(self, _: object) -> Json:
        return {"results": list(self.studies.values())}

    @route("GET", "/studies/*/")
    def _study(self, _: object, key: str) -> Json:
        return find(self.studies, key)

    @route("PATCH", "/studies/*/")
    def _patch_study(self, body: Json, key: str) -> Json:
        study = find(self.studies, key)
        require(not body.keys() & {"id", "status", "workspace"}, "That field is read-only.")
        check_study(study | body)
        if study["status"] != "UNPUBLISHED":
            require(not body.keys() & {"reward", "completion_codes"}, "Fixed once published.")
            more = body.get(PLACES, study[PLACES]) - study[PLACES]
            require(more >= 0, {PLACES: ["Places can only be increased."]})
            self._spend(more * study["reward"])
            if more and study["status"] in ("AWAITING REVIEW", "COMPLETED"):
                study["status"] = "ACTIVE"
        study.update(body)
        return study

    @route("POST", "/studies/*/transition/")
    def _move_study(self, body: Json, key: str) -> Json:
        study, moves = find(self.studies, key), find(TRANSITIONS, body.get("action"), 400)
        status = require(moves.get(study["status"]), f"The study is {study['status']}.")
        if body["action"] == "PUBLISH":
            self._spend(study[PLACES] * study["reward"])
        unreviewed = any(s.status in ("ACTIVE", "AWAITING REVIEW") for s in self._in(study))
        study["status"] = "AWAITING REVIEW" if status == "COMPLETED" and unreviewed else status
        self.close_if_full(study)
        return study

    @route("GET", "/submissions/")
    def _list_submissions(self, query: Json) -> Json:
        page, size = (
            whole_number(query, "page", "1"),
            min(whole_number(query, "page_size", "20"), 100),
        )
        rest = self._in(find(self.studies, query.get("study"), 400))[(page - 1) * size :]
        require(rest or page == 1, "Invalid page.", 404)
        href = f"{self.url}/submissions/?{urlencode(query | {'page': page + 1})}"
        rows = [
            {"id": s.id, "participant_id": s.participant, "status": s.status, "study_code": s.code}
            for s in rest[:size]
        ]
        return {"results": rows, "_links": {"next": {"href": href if rest[size:] else None}}}

    @route("GET", "/submissions/*/")
    def _submission(self, _: object, key: str) -> Json:
        s = find(self.submissions, key)
        row = {"id": s.id, "participant": s.participant, "study_id": s.study, "status": s.status}
        return row | {"entered_code": s.code, "bonus_payments": s.bonuses}

    @route("POST", "/submissions/*/transition/")
    def _approve(self, body: Json, key: str) -> Json:
        found = find(self.submissions, key)
        require(body.get("action") == "APPROVE", "The stand-in knows only APPROVE.")
        require(found.status in ("AWAITING REVIEW", "APPROVED"), f"It is {found.status}.")
        found.status = "APPROVED"
        return self._submission({}, key)

    @route("POST", "/submissions/bulk-approve/")
    def _approve_many(self, body: Json) -> str:
        keys: Any = body.get("submission_ids")
        require(list_of(str, keys) and 0 < len(keys) <= 1000, "Send 1 to 1,000 submission_ids.")
        for each in [find(self.submissions, key, 400) for key in keys]:
            if each.status == "AWAITING REVIEW":  # 200 says nothing about the others
                each.status = "APPROVED"
        return "Approval has started."

    @route("POST", "/submissions/*/request-return/")
    def _request_return(self, body: Json, key: str) -> Json:
        found, reasons = find(self.submissions, key), body.get("request_return_reasons", [])
        require(reasons and list_of(str, reasons), "request_return_reasons must list reasons.")
        found.return_requests.append(" ".join(reasons))
        return self._submission({}, key)

    @route("POST", "/submissions/bonus-payments/", 201)
    def _add_batch(self, body: Json) -> Json:
        study, rows = find(self.studies, body.get("study_id"), 400), []
        people = {key: each for each in self._in(study) for key in (each.id, each.participant)}
        for line in str(body.get("csv_bonuses")).splitlines():
            key, amount = require(
                re.fullmatch(r"(.+),(\d+(?:\.\d\d?)?)", line), "Bad row."
            ).groups()
            payee = find(people, key, 400)
            require(payee.takes_bonus, f"Submission {payee.id} cannot be given a bonus.")
            rows.append((payee.id, require(int(Decimal(amount) * 100), "Zero.")))
        require(0 < len(rows) <= 200, "Send 1 to 200 rows.")
        self.batches.append(SimpleNamespace(id=new_id(), study=study["id"], rows=rows, paid=0))
        amount = float(sum(cents for _, cents in rows))
        money = {"amount": amount, "fees": amount * FEE, "total_amount": amount * (1 + FEE)}
        return {"id": self.batches[-1].id, "study": study["id"], "vat": 0.0, **money}

    @route("POST", "/bulk-bonus-payments/*/pay/", 202)
    def _pay(self, _: object, key: str) -> str:
        batch = find({each.id: each for each in self.batches}, key)
        if not self.hold_bonuses:  # The balance falls only when they show.
            self._spend(sum(cents for _, cents in batch.rows))
        batch.paid += 1
        for payee, cents in batch.rows:
            each = self.submissions[payee]
            (each.held_bonuses if self.hold_bonuses else each.bonuses).append(cents)
        return "Payment has started."

    @route("GET", JWKS)
    def _keys(self, _: object) -> Json:
        key = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key().public_key(), as_dict=True)
        return {"keys": [key | {"kid": KEY_ID, "alg": "RS256", "use": "sig"}]}

    @route("POST", "/hooks/secrets/", 201)
    def _replace_secret(self, body: Json) -> Json:
        self._workspace(body.get("workspace_id"), 400)
        self.secret = secrets.token_urlsafe()
        return {"value": self.secret}

    @route("POST", "/hooks/subscriptions/", 201)
    def _subscribe(self, body: Json) -> Json:
        self._workspace(body.get("workspace_id"), 400)
        require(body.get("event_type") in EVENTS, "Unknown event_type.")
        target = r"https://.+|http://127\.0\.0\.1(:\d+)?(/.*)?"
        require(re.fullmatch(target, str(body.get("target_url"))), "target_url must be https.")
        self.subscriptions.append(body | {"id": new_id(), "is_enabled": False})
        self._handshakes[self.subscriptions[-1]["id"]] = secrets.token_urlsafe()
        return self.subscriptions[-1]

    @route("POST", "/hooks/subscriptions/*/")
    def _confirm(self, body: Json, key: str) -> Json:
        subscription = find({each["id"]: each for each in self.subscriptions}, key)
        require(body.get("secret") == self._handshakes[key], "That is not the X-Hook-Secret.")
        subscription["is_enabled"] = True
        return subscription
