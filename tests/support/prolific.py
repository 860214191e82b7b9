"""A strict loopback stand-in for Prolific's API, written from its documents. It is not Prolific."""

import base64
import hmac
import json
import re
import secrets
import threading
import time
from collections import namedtuple
from contextlib import suppress
from decimal import Decimal
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

PREFIX, JWKS, KEY_ID = "/api/v1", "/.well-known/study/jwks.json", "stand-in-key"
FEE = 1 / 3  # on rewards and bonuses; the real rate is unconfirmed
CODE_TYPES = """COMPLETED FAILED_ATTENTION_CHECK FOLLOW_UP_STUDY GIVE_BONUS INCOMPATIBLE_DEVICE
    NO_CONSENT FIXED_SCREENOUT SCREENED_IN SCREENED_OUT OTHER""".split()  # noqa: SIM905
ACTIONS = {  # each with the keys that it needs
    **dict.fromkeys(["AUTOMATICALLY_APPROVE", "MANUALLY_REVIEW", "DYNAMIC_PAYMENT"], ()),
    "REQUEST_RETURN": ["return_reason"],
    "ADD_TO_PARTICIPANT_GROUP": ["participant_group"],
    "REMOVE_FROM_PARTICIPANT_GROUP": ["participant_group"],
    "FIXED_SCREEN_OUT_PAYMENT": ["fixed_screen_out_reward", "slots"],
}
TRANSITIONS = {
    "PUBLISH": {"UNPUBLISHED": "ACTIVE"},
    "PAUSE": {"ACTIVE": "PAUSED"},
    "START": {"PAUSED": "ACTIVE", "AWAITING REVIEW": "ACTIVE"},
    "STOP": {"ACTIVE": "COMPLETED", "PAUSED": "COMPLETED"},
}
PLACES, CHANGE = "total_available_places", "submission.status.change"
EVENTS = (CHANGE, "study.status.change", "study.progress.change", "study.has_high_return_rate")
ROUTES = []

# The request takes effect if `applied`; `then()` runs; the reply is `status`, or never comes.
Fault = namedtuple("Fault", "status applied then", defaults=(None, False, None))


class Refused(Exception):
    """Its arguments are a status and a detail."""


def require(condition, detail, status=400):
    if not condition:
        raise Refused(status, detail)
    return condition


def route(method, pattern, status=200):
    def register(endpoint):
        ROUTES.append((method, pattern.replace("*", "([^/]+)"), status, endpoint))
        return endpoint

    return register


def new_id():
    return secrets.token_hex(12)


@cache
def _key():
    return rsa.generate_private_key(65537, 2048)


def _find(table, key, status=404):
    return require(isinstance(key, str) and table.get(key), f"{key} was not found.", status)


def _list_of(kind, value):
    return isinstance(value, list) and all(isinstance(each, kind) and each for each in value)


def _number(query, key, default):
    return int(require(re.fullmatch(r"[1-9]\d*", query.get(key, default)), f"Bad {key}.")[0])


def _error(status, detail):
    error = {"status": status, "error_code": status, "title": "Refused", "detail": detail}
    return status, {"error": error | {"additional_information": None}}


def _check_study(study):
    for key in ("name", "description", "external_study_url"):
        require(_list_of(str, [study.get(key)]), {key: ["Text is required."]})
    for key in (PLACES, "estimated_completion_time", "reward"):
        require(type(study.get(key)) is int and study[key] > 0, {key: ["An integer is required."]})
    require(re.match("https?://.", study["external_study_url"]), "Bad external_study_url.")
    require(study.get("prolific_id_option") == "url_parameters", "Bad prolific_id_option.")
    minutes = study["estimated_completion_time"]
    least = 2 + 2 * minutes + 2 * minutes**0.5
    allowed = study.get("maximum_allowed_time", least)
    require(type(allowed) in (int, float) and allowed >= least, "maximum_allowed_time is too low.")
    filters, codes = study.get("filters"), study.get("completion_codes")
    require(_list_of(dict, filters) and all(f.get("filter_id") for f in filters), "Bad filters.")
    require(_list_of(dict, codes), "completion_codes must be a list of codes.")
    names = [code.get("code") for code in codes]
    require(_list_of(str, names) and len(set(names)) == len(names), "Codes must be unique text.")
    for code in codes:
        require(code.get("code_type") in CODE_TYPES, "Unknown code_type.")
        require(code.get("actor", "participant") in ("participant", "researcher"), "Unknown actor.")
        require(_list_of(dict, code.get("actions")), "A code needs a list of actions.")
        for action in code["actions"]:
            require(action.get("action") in list(ACTIONS), "Unknown action.")
            for key in ACTIONS[action["action"]]:
                require(action.get(key), {key: ["This action requires it."]})
            require(action.get("fixed_screen_out_reward", 0) < study["reward"], "Reward too high.")


class Submission:
    """One person's place in a study. `study` is the study's id; money is in cents."""

    def __init__(self, prolific, study, participant):
        self.id, self.study, self.participant = new_id(), study, participant
        self._prolific, self._study, self._status = prolific, prolific.studies[study], "ACTIVE"
        self.code, self.bonuses, self.held_bonuses, self.return_requests = None, [], [], []

    @property
    def status(self):
        return self._status

    @status.setter
    def status(self, status):
        with self._prolific.lock:
            self._status = status
            self._prolific.close_if_full(self._study)

    @property
    def received(self):
        reward = self._study["reward"] if self.status == "APPROVED" else 0
        return reward + sum(self.bonuses + self.held_bonuses)

    @property
    def link(self):
        secure = self._study.get("is_external_study_url_secure")
        return self.signed_link() if secure else self._plain_link()

    def _plain_link(self):
        ids = {"PROLIFIC_PID": self.participant, "STUDY_ID": self.study, "SESSION_ID": self.id}
        return re.sub(
            "{{%(.*?)%}}", lambda m: ids.get(m[1], m[0]), self._study["external_study_url"]
        )

    def signed_link(self, **overrides):
        url, now = self._plain_link(), int(time.time())
        ours = dict(parse_qsl(urlsplit(url).query), workspace_id=self._study["workspace"])
        claims = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": url}
        claims |= {"sub": self.id, "prolific": ours, **overrides}
        token = jwt.encode(claims, _key(), "RS256", {"kid": KEY_ID})
        return f"{url}{'&' if '?' in url else '?'}prolific_token={token}"

    def complete(self, code):
        codes = self._study["completion_codes"]
        actions = {a["action"]: a for c in codes if c["code"] == code for a in c["actions"]}
        with self._prolific.lock:
            self.code = code
            self.status = "APPROVED" if "AUTOMATICALLY_APPROVE" in actions else "AWAITING REVIEW"
            if "REQUEST_RETURN" in actions:
                self.return_requests.append(actions["REQUEST_RETURN"]["return_reason"])


class Prolific:
    TOKEN = "dummy-prolific-token"

    def __init__(self, currency="GBP", balance=1_000_000):
        self.currency, self.balance, self.secret = currency, balance, None
        self.workspaces = [{"id": new_id(), "title": "Stand-in workspace"}]
        self.projects = [{"id": new_id(), "title": "First", "workspace": self.workspaces[0]["id"]}]
        self.studies, self.submissions, self.batches, self.subscriptions = {}, {}, [], []
        self.lock, self.user, self._handshakes = threading.RLock(), {"id": new_id()}, {}
        self.reset()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.prolific = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{PREFIX}"
        self.environment = {"PROLIFIC_API_URL": self.url, "PROLIFIC_API_TOKEN": self.TOKEN}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.down = True  # for connections that are still open
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.fault, self.requests, self.down, self.hold_bonuses = None, [], False, False

    def start(self, study_id, participant=None):
        with self.lock:
            study = self.studies[study_id]
            assert study["status"] == "ACTIVE", f"The study is {study['status']}."
            assert len(self._holders(study)) < study[PLACES], "The study has no free place."
            submission = Submission(self, study_id, participant or new_id())
            return self.submissions.setdefault(submission.id, submission)

    def release_bonuses(self):
        with self.lock:
            self.hold_bonuses = False
            for each in self.submissions.values():
                each.bonuses, each.held_bonuses = each.bonuses + each.held_bonuses, []

    def webhook(self, submission, secret=None, event_id=None):
        assert secret or self.secret, "The workspace has no secret to sign with."
        notice = {"resource_id": submission.id, "event_type": CHANGE, "status": submission.status}
        body = json.dumps(notice | {"participant_id": submission.participant}).encode()
        now = str(int(time.time()))
        digest = hmac.digest((secret or self.secret).encode(), now.encode() + body, "sha256")
        headers = {"X-Prolific-Request-Signature": base64.b64encode(digest).decode()}
        headers |= {"X-Prolific-Request-Timestamp": now, "X-Timestamp": now}
        return headers | {"X-Event-ID": event_id or new_id()}, body

    def close_if_full(self, study):
        finished = [s for s in self._holders(study) if s.status not in ("RESERVED", "ACTIVE")]
        if study["status"] == "ACTIVE" and len(finished) >= study[PLACES]:
            study["status"] = "AWAITING REVIEW"

    def answer(self, method, path, data):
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

    def _in(self, study):
        return [each for each in self.submissions.values() if each.study == study["id"]]

    def _holders(self, study):
        return [s for s in self._in(study) if s.status not in ("RETURNED", "TIMED-OUT", "REJECTED")]

    def _workspace(self, key, status=404):
        return _find({each["id"]: each for each in self.workspaces}, key, status)["id"]

    def _spend(self, cents):
        require(round(cents * (1 + FEE)) <= self.balance, "The workspace has insufficient funds.")
        self.balance -= round(cents * (1 + FEE))

    @route("GET", "/users/me/")
    def _me(self, _):
        return self.user

    @route("GET", "/workspaces/")
    def _workspaces(self, query):
        return {"results": self.workspaces[: _number(query, "limit", "20")]}

    @route("GET", "/workspaces/*/balance/")
    def _balance(self, _, key):
        self._workspace(key)
        return {"currency_code": self.currency, "available_balance": self.balance}

    @route("GET", "/workspaces/*/projects/")
    def _projects(self, _, key):
        workspace = self._workspace(key)
        return {"results": [each for each in self.projects if each["workspace"] == workspace]}

    @route("POST", "/workspaces/*/projects/", 201)
    def _add_project(self, body, key):
        title = require(body.get("title"), {"title": ["This field is required."]})
        self.projects.append({"id": new_id(), "title": title, "workspace": self._workspace(key)})
        return self.projects[-1]

    @route("POST", "/studies/", 201)
    def _add_study(self, body):
        study = {"project": self.projects[0]["id"], **body, "id": new_id(), "status": "UNPUBLISHED"}
        _check_study(study)
        project = _find({each["id"]: each for each in self.projects}, study["project"], 400)
        return self.studies.setdefault(study["id"], study | {"workspace": project["workspace"]})

    @route("GET", "/studies/")
    def _list_studies(self, _):
        return {"results": list(self.studies.values())}

    @route("GET", "/studies/*/")
    def _study(self, _, key):
        return _find(self.studies, key)

    @route("PATCH", "/studies/*/")
    def _patch_study(self, body, key):
        study = _find(self.studies, key)
        require(not body.keys() & {"id", "status", "workspace"}, "That field is read-only.")
        _check_study(study | body)
        if study["status"] != "UNPUBLISHED":
            require(not body.keys() & {"reward", "completion_codes"}, "Fixed once published.")
            more = body.get(PLACES, study[PLACES]) - study[PLACES]
            require(more >= 0, {PLACES: ["Places can only be increased."]})
            self._spend(more * study["reward"])
            if more and study["status"] == "COMPLETED":
                study["status"] = "ACTIVE"
        study.update(body)
        return study

    @route("POST", "/studies/*/transition/")
    def _move_study(self, body, key):
        study, moves = _find(self.studies, key), _find(TRANSITIONS, body.get("action"), 400)
        status = require(moves.get(study["status"]), f"The study is {study['status']}.")
        if body["action"] == "PUBLISH":
            self._spend(study[PLACES] * study["reward"])
        unreviewed = any(s.status in ("ACTIVE", "AWAITING REVIEW") for s in self._in(study))
        study["status"] = "AWAITING REVIEW" if status == "COMPLETED" and unreviewed else status
        self.close_if_full(study)
        return study

    @route("GET", "/submissions/")
    def _list_submissions(self, query):
        page, size = _number(query, "page", "1"), min(_number(query, "page_size", "20"), 100)
        rest = self._in(_find(self.studies, query.get("study"), 400))[(page - 1) * size :]
        require(rest or page == 1, "Invalid page.", 404)
        href = f"{self.url}/submissions/?{urlencode(query | {'page': page + 1})}"
        rows = [
            {"id": s.id, "participant_id": s.participant, "status": s.status, "study_code": s.code}
            for s in rest[:size]
        ]
        return {"results": rows, "_links": {"next": {"href": href if rest[size:] else None}}}

    @route("GET", "/submissions/*/")
    def _submission(self, _, key):
        s = _find(self.submissions, key)
        row = {"id": s.id, "participant": s.participant, "study_id": s.study, "status": s.status}
        return row | {"entered_code": s.code, "bonus_payments": s.bonuses}

    @route("POST", "/submissions/*/transition/")
    def _approve(self, body, key):
        found = _find(self.submissions, key)
        require(body.get("action") == "APPROVE", "The stand-in knows only APPROVE.")
        require(found.status in ("AWAITING REVIEW", "APPROVED"), f"It is {found.status}.")
        found.status = "APPROVED"
        return self._submission({}, key)

    @route("POST", "/submissions/bulk-approve/")
    def _approve_many(self, body):
        keys = body.get("submission_ids")
        require(_list_of(str, keys) and 0 < len(keys) <= 1000, "Send 1 to 1,000 submission_ids.")
        for each in [_find(self.submissions, key, 400) for key in keys]:
            if each.status == "AWAITING REVIEW":  # 200 says nothing about the others
                each.status = "APPROVED"
        return "Approval has started."

    @route("POST", "/submissions/*/request-return/")
    def _request_return(self, body, key):
        found, reasons = _find(self.submissions, key), body.get("request_return_reasons")
        require(reasons and _list_of(str, reasons), "request_return_reasons must list reasons.")
        found.return_requests.append(" ".join(reasons))
        return self._submission({}, key)

    @route("POST", "/submissions/bonus-payments/", 201)
    def _add_batch(self, body):
        study, rows = _find(self.studies, body.get("study_id"), 400), []
        people = {key: each for each in self._in(study) for key in (each.id, each.participant)}
        for line in str(body.get("csv_bonuses")).splitlines():
            key, amount = require(
                re.fullmatch(r"(.+),(\d+(?:\.\d\d?)?)", line), "Bad row."
            ).groups()
            rows.append((_find(people, key, 400).id, require(int(Decimal(amount) * 100), "Zero.")))
        require(0 < len(rows) <= 200, "Send 1 to 200 rows.")
        self.batches.append(SimpleNamespace(id=new_id(), study=study["id"], rows=rows, paid=0))
        amount = float(sum(cents for _, cents in rows))
        money = {"amount": amount, "fees": amount * FEE, "total_amount": amount * (1 + FEE)}
        return {"id": self.batches[-1].id, "study": study["id"], "vat": 0.0, **money}

    @route("POST", "/bulk-bonus-payments/*/pay/", 202)
    def _pay(self, _, key):
        batch = _find({each.id: each for each in self.batches}, key)
        self._spend(sum(cents for _, cents in batch.rows))
        batch.paid += 1
        for payee, cents in batch.rows:
            each = self.submissions[payee]
            (each.held_bonuses if self.hold_bonuses else each.bonuses).append(cents)
        return "Payment has started."

    @route("GET", JWKS)
    def _keys(self, _):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(_key().public_key(), as_dict=True)
        return {"keys": [key | {"kid": KEY_ID, "alg": "RS256", "use": "sig"}]}

    @route("POST", "/hooks/secrets/", 201)
    def _replace_secret(self, body):
        self._workspace(body.get("workspace_id"), 400)
        self.secret = secrets.token_urlsafe()
        return {"value": self.secret}

    @route("POST", "/hooks/subscriptions/", 201)
    def _subscribe(self, body):
        self._workspace(body.get("workspace_id"), 400)
        require(body.get("event_type") in EVENTS, "Unknown event_type.")
        target = r"https://.+|http://127\.0\.0\.1(:\d+)?(/.*)?"
        require(re.fullmatch(target, str(body.get("target_url"))), "target_url must be https.")
        self.subscriptions.append(body | {"id": new_id(), "is_enabled": False})
        self._handshakes[self.subscriptions[-1]["id"]] = secrets.token_urlsafe()
        return self.subscriptions[-1]

    @route("POST", "/hooks/subscriptions/*/")
    def _confirm(self, body, key):
        subscription = _find({each["id"]: each for each in self.subscriptions}, key)
        require(body.get("secret") == self._handshakes[key], "That is not the X-Hook-Secret.")
        subscription["is_enabled"] = True
        return subscription


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self):
        with suppress(ConnectionError):  # a client may vanish at any moment
            super().handle()

    def _serve(self):
        prolific, path = self.server.prolific, urlsplit(self.path).path.removeprefix(PREFIX)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        prolific.requests.append((self.command, path))
        fault = (ask := prolific.fault) and ask(self.command, path)
        fault = Fault(503) if prolific.down else fault
        if not fault:
            return self._reply(*self._apply(prolific, path, raw))
        if fault.applied:
            self._apply(prolific, path, raw)
        if fault.then:
            fault.then()
        if fault.status:
            return self._reply(*_error(fault.status, "The stand-in was told to fail."))
        self.close_connection = True
        return self.rfile.read()  # until the client hangs up

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve  # noqa: N815

    def _apply(self, prolific, path, raw):
        try:
            require(self.path.startswith(PREFIX) != (path == JWKS), "No such endpoint.", 404)
            known = self.headers["Authorization"] == f"Token {prolific.TOKEN}"
            require(known or path == JWKS, "Authentication failed.", 401)
            require(not raw or self.headers.get_content_subtype() == "json", "Send JSON.", 415)
            query = dict(parse_qsl(urlsplit(self.path).query))
            data = query if self.command == "GET" else json.loads(raw or "{}")
            require(isinstance(data, dict), "Send a JSON object.")
            return prolific.answer(self.command, path, data)
        except Refused as refusal:
            return _error(*refusal.args)
        except (json.JSONDecodeError, UnicodeDecodeError):
            return _error(400, "Malformed JSON.")

    def _reply(self, status, body, extra=""):
        text = json.dumps(body)
        head = f"HTTP/1.1 {status} Stand-in\r\nContent-Type: application/json\r\n{extra}"
        self.wfile.write(f"{head}Content-Length: {len(text)}\r\n\r\n{text}".encode())
