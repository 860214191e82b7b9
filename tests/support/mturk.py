"""A strict stand-in for MTurk's requester API, on loopback. It is written from the published
contract, and was never compared with the live service."""

import json
import os
import re
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode
from xml.etree import ElementTree

from botocore import xform_name

from tests.support.server import Torbel

SITE = "https://www.mturk.com"
KEY, SECRET = "DUMMYSERVERKEY", "dummy-secret"
# Faults strike only requests with this key, and so never the server's polls.
COMMAND_KEY = "DUMMYCOMMANDKEY"

_SCHEMA = (
    "{http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/"
    "ExternalQuestion.xsd}"
)
_SIGNED = (
    r"AWS4-HMAC-SHA256 Credential=(\w+)/\d{8}/us-east-1/mturk-requester/aws4_request, "
    r"SignedHeaders=\S*x-amz-target\S*, Signature=[0-9a-f]{64}"
)


class Refusal(Exception):
    def __init__(self, message, code="RequestError", status=400):
        self.reply = status, {"__type": code, "Message": message}


def _require(condition, message):
    if not condition:
        raise Refusal(message)


def _cents(amount):
    _require(re.fullmatch(r"\d+(\.\d\d?)?", amount), f"{amount} is no amount.")
    return round(float(amount) * 100)


def _id():
    return secrets.token_hex(15).upper()


@dataclass
class Fault:
    """`how` is 429, 500, "timeout", or a function that ends the caller."""

    operation: str
    how: object
    after: bool = False


@dataclass
class Assignment:
    hit: dict
    worker: str
    id: str
    status: str = "Accepted"
    bonuses: list = field(default_factory=list)

    def link(self, **changes):
        ids = {"hitId": self.hit["HITId"], "assignmentId": self.id, "workerId": self.worker}
        return f"{self.hit['url']}?{urlencode(ids | {'turkSubmitTo': SITE} | changes)}"

    def submit(self, form):
        """As the worker's browser would post it."""
        assert form["action"] == f"{SITE}/mturk/externalSubmit"
        assert form["fields"]["assignmentId"] == self.id and len(form["fields"]) > 1
        assert self.status == "Accepted"
        self.status = "Submitted"

    @property
    def received(self):
        """In cents."""
        reward = _cents(self.hit["Reward"]) if self.status == "Approved" else 0
        return reward + sum(_cents(bonus["BonusAmount"]) for bonus in self.bonuses)


class MTurk:
    def __init__(self):
        self.balance = "10000.00"
        self.hits, self.qualifications, self.holders = {}, {}, {}
        self.assignments, self.requests, self.faults = [], [], []
        # Clear these to let 24 hours pass.
        self.tokens = set()
        self.lists_bonuses = True
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mturk = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def torbel(self, folder, key=KEY, **options):
        """The program, with dummy keys, and no way to find real ones or the real service."""
        program = Torbel(folder, **options)
        kept = {k: v for k, v in program.environment.items() if not k.startswith("AWS_")}
        program.environment = kept | {
            "AWS_ENDPOINT_URL_MTURK": f"http://127.0.0.1:{self._server.server_port}",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
            "no_proxy": "127.0.0.1",
        }
        return program

    def accept(self, hit, worker=None, id=None):
        """A worker takes an assignment. None if MTurk would not let them."""
        hit, worker = self.hits[hit], worker or f"A{_id()[:13]}"
        held = [a for a in self.assignments if a.hit is hit and a.status != "Returned"]
        barred = any(
            worker in self.holders[each["QualificationTypeId"]]
            for each in hit["QualificationRequirements"]
            if each["Comparator"] == "DoesNotExist"
        )
        taken = len(held) >= hit["MaxAssignments"] or any(a.worker == worker for a in held)
        if barred or taken or hit["expired"]:
            return None
        self.assignments.append(assignment := Assignment(hit, worker, id or _id()))
        return assignment

    def asked(self, operation, **having):
        found = (body for name, body in self.requests if name == operation)
        return [body for body in found if having.items() <= body.items()]

    def answer(self, headers, body):
        """A status and a reply, or None for silence."""
        signed = re.fullmatch(_SIGNED, headers.get("Authorization", ""))
        if not signed or signed[1] not in (KEY, COMMAND_KEY):
            quoted = f"Not accepted: {headers.get('Authorization')}"
            return Refusal(quoted, "UnrecognizedClientException").reply
        service, _, operation = headers["X-Amz-Target"].partition(".")
        assert service == "MTurkRequesterServiceV20170117"
        assert headers["Content-Type"] == "application/x-amz-json-1.1"
        with self._lock:
            self.requests.append((operation, body))
            due = signed[1] == COMMAND_KEY and self.faults and self.faults[0].operation == operation
            fault = self.faults.pop(0) if due else None
            try:
                if not fault or fault.after:
                    reply = 200, getattr(self, f"_{xform_name(operation)}")(body) or {}
            except Refusal as refusal:
                reply = refusal.reply
        if not fault:
            return reply
        if fault.how in (429, 500):
            code = "ThrottlingException" if fault.how == 429 else "ServiceFault"
            return Refusal("Try later.", code, fault.how).reply
        if callable(fault.how):
            fault.how()
        return None

    def _once(self, token):
        _require(1 <= len(token) <= 64, "The token must have 1 to 64 characters.")
        _require(token not in self.tokens, f"This token was used by request {_id()}.")
        self.tokens.add(token)

    def _page(self, key, rows, body):
        """The last page is an empty one."""
        start, size = int(body.get("NextToken", 0)), body.get("MaxResults", 10)
        _require(1 <= size <= 100, "MaxResults must be from 1 to 100.")
        page = rows[start : start + size]
        return {key: page} | ({"NextToken": str(start + len(page))} if page else {})

    def _listed(self, hit=None):
        _require(hit is None or hit in self.hits, "The HIT does not exist.")
        seen = (a for a in self.assignments if a.status in ("Submitted", "Approved", "Rejected"))
        return [a for a in seen if hit in (None, a.hit["HITId"])]

    def _assignment(self, id):
        found = [a for a in self._listed() if a.id == id]
        _require(found, f"Assignment {id} does not exist.")
        return found[0]

    def _get_account_balance(self, body):
        return {"AvailableBalance": self.balance}

    def _create_hit(self, body):
        needed = {"Title", "Description", "LifetimeInSeconds", "AssignmentDurationInSeconds"}
        _require(needed < {*body} and _cents(body["Reward"]) >= 0, "A parameter is missing.")
        question = ElementTree.fromstring(body["Question"])
        _require(question.tag == f"{_SCHEMA}ExternalQuestion", "The question is not valid.")
        _require(question.findtext(f"{_SCHEMA}FrameHeight", "").isdecimal(), "No frame height.")
        self._once(body["UniqueRequestToken"])
        id, url = _id(), question.findtext(f"{_SCHEMA}ExternalURL")
        self.hits[id] = body | {"HITId": id, "url": url, "expired": False}
        return {"HIT": {"HITId": id}}

    def _list_hits(self, body):
        keys = ("HITId", "RequesterAnnotation")
        return self._page("HITs", [{k: hit[k] for k in keys} for hit in self.hits.values()], body)

    def _update_expiration_for_hit(self, body):
        self.hits[body["HITId"]]["expired"] = body["ExpireAt"] < time.time()

    def _create_qualification_type(self, body):
        name = body["Name"]
        _require(name not in self.qualifications, "You have a qualification of this name.")
        self.qualifications[name] = made = {"Name": name, "QualificationTypeId": _id()}
        self.holders[made["QualificationTypeId"]] = set()
        return {"QualificationType": made}

    def _list_qualification_types(self, body):
        """A search is loose: one word in common is enough."""
        words = {*body["Query"].split()}
        rows = [each for name, each in self.qualifications.items() if words & {*name.split()}]
        return self._page("QualificationTypes", rows, body)

    def _associate_qualification_with_worker(self, body):
        _require(any(a.worker == body["WorkerId"] for a in self.assignments), "No such worker.")
        self.holders[body["QualificationTypeId"]].add(body["WorkerId"])

    def _list_assignments_for_hit(self, body):
        rows = [
            {"AssignmentId": a.id, "WorkerId": a.worker, "AssignmentStatus": a.status}
            for a in self._listed(body["HITId"])
        ]
        return self._page("Assignments", rows, body)

    def _approve_assignment(self, body):
        assignment = self._assignment(body["AssignmentId"])
        _require(assignment.status == "Submitted", "This needs the status Submitted.")
        assignment.status = "Approved"

    def _send_bonus(self, body):
        bonus = {key: body[key] for key in ("WorkerId", "AssignmentId", "BonusAmount", "Reason")}
        assignment = self._assignment(bonus["AssignmentId"])
        _require(assignment.worker == bonus["WorkerId"], "The assignment is another worker's.")
        _require(_cents(bonus["BonusAmount"]) > 0, "A bonus must be more than nothing.")
        self._once(body["UniqueRequestToken"])
        assignment.bonuses.append(bonus | {"GrantTime": time.time()})

    def _list_bonus_payments(self, body):
        rows = [bonus for a in self._listed(body["HITId"]) for bonus in a.bonuses]
        return self._page("BonusPayments", rows if self.lists_bonuses else [], body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(ConnectionError):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (answer := self.server.mturk.answer(self.headers, body)) is None:
                self.rfile.read()  # Until the caller gives up, or dies.
                return
            reply = json.dumps(answer[1]).encode()
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/x-amz-json-1.1")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    def log_message(self, *_):
        pass
