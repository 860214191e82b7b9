"""A loopback stand-in for the model providers, good enough for their real SDKs. It is no model.

with StandIn(Fail(429, retry_after=1), Say("No.")) as server:   # then valid answers
    ModelSpec(model="anthropic:x", base_url=server.url("anthropic"))
"""

import base64
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
DATE = "-2026-01-01"
KEY = "dummy-key-for-tests"
_RANGE = r"(?:from|von) (-?[\d.]*\d) (?:to|bis) (-?[\d.]*\d)"


@dataclass
class Say:
    """A reply with this text. `finish` is "stop", "length" or "refusal"."""

    text: str
    finish: str = "stop"
    thinking: str = ""
    # By default, the model that was asked for, with a date.
    model: str = ""
    # In place of the usual counts, as the provider writes them.
    usage: dict | None = None
    # A streamed reply stops half-way until this is set.
    go_on: threading.Event | None = None
    logprobs: list | None = None


@dataclass
class Fail:
    status: int
    message: str = "The stand-in was told to fail."
    code: str | None = None
    retry_after: object = None


@dataclass
class Raw:
    """A response of status 200 with exactly this body."""

    body: bytes
    content_type: str = "application/json"


class Stall:
    """No response until the stand-in closes."""


class HangUp:
    """A connection closed with no response."""


def answer(value, reasoning="A stand-in's reason."):
    return Say(json.dumps({"reasoning": reasoning, "answer": value}))


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def protocol(self):
        last = re.split("[/:]", self.path.partition("?")[0])[-1]
        names = {"messages": "anthropic", "generateContent": "google", "responses": "responses"}
        return (names | {"streamGenerateContent": "google"}).get(last, "chat")

    @property
    def streams(self):
        return bool(self.body.get("stream")) or "streamGenerate" in self.path

    @property
    def pictures(self):
        """The bytes of each."""
        found = (text for text in _find(self.body, "url", "image_url", "data") if type(text) is str)
        return [base64.urlsafe_b64decode(text.rpartition(",")[2]) for text in found]

    @property
    def model(self):
        return self.body.get("model") or re.search("models/(.*):", self.path)[1]

    @property
    def texts(self):
        """The text of every message, the system prompt first."""
        system = [self.body.get(key) for key in ("system", "systemInstruction", "instructions")]
        turns = next(filter(None, map(self.body.get, ("messages", "input", "contents"))))
        found = (_find({"text": message}, "text", "content") for message in (*system, *turns))
        texts = ("".join(text for text in blocks if isinstance(text, str)) for blocks in found)
        return list(filter(None, texts))

    @property
    def tool(self):
        return next(_find(self.body.get("tools"), "name"), None)

    @property
    def schema(self):
        keys = ("schema", "responseJsonSchema", "parameters", "input_schema")
        sent = _find(self.body, *keys, "parameters_json_schema", "parametersJsonSchema")
        return next(sent, None) or json.loads(self.texts[-1].splitlines()[-1])

    def valid(self):
        """A valid reply, made from the request alone: the middle of a range, the first option."""
        return Say(json.dumps(_example(self.schema, self.texts[1])))


class StandIn:
    """Gives the scripted replies in order, then what `handler(request)` returns, or a valid one.

    `delay` (seconds) and `status` (an error for every request) may be changed while it runs.
    """

    def __init__(self, *script, handler=None, delay=0, status=None):
        self.script, self.handler, self.delay, self.status = list(script), handler, delay, status
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, provider="openai-chat"):
        path = {"anthropic": "", "google": "", "google-gla": "", "openrouter": "/api/v1"}
        return f"http://127.0.0.1:{self._server.server_port}{path.get(provider, '/v1')}"

    def environment(self):
        """Variables that send every provider's calls here, with a dummy key and no base_url."""
        return {
            "ANTHROPIC_BASE_URL": self.url("anthropic"),
            "OPENAI_BASE_URL": self.url("openai"),
            "GOOGLE_GEMINI_BASE_URL": self.url("google"),
            "OPENROUTER_BASE_URL": self.url("openrouter"),
            **{f"{name}_API_KEY": KEY for name in ("ANTHROPIC", "OPENAI", "GOOGLE", "OPENROUTER")},
        }

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            reply = self.script.pop(0) if self.script else None
        try:
            reply = reply or (self.status and Fail(self.status))
            reply = reply or (self.handler and self.handler(request)) or request.valid()
            self._closing.wait(None if isinstance(reply, Stall) else self.delay)
            return reply
        finally:
            with self._lock:
                self.in_flight -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(length := int(self.headers["content-length"]))
        if len(sent) < length:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, json.loads(sent))
        match reply := self.server.stand_in.reply_to(request):
            case Say() if request.streams:
                self._stream(request, reply)
            case Say():
                body = _REPLIES[request.protocol](request, reply)
                body |= {"usage": reply.usage} if reply.usage else {}
                self._send(200, json.dumps(body).encode())
            case Fail():
                body = json.dumps(_error(request, reply)).encode()
                self._send(reply.status, body, retry_after=reply.retry_after)
            case Raw():
                self._send(200, reply.body, reply.content_type)

    def _stream(self, request, say):
        half = len(say.text) * 2 // 3
        whole = _REPLIES[request.protocol](request, say)
        first, rest = _STREAMS[request.protocol](whole, say.text[:half], say.text[half:])
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            for events in (first, rest):
                for event in events:
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
                if say.go_on:
                    say.go_on.wait(120)

    def _send(self, status, body, content_type="application/json", retry_after=None):
        try:
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(body)))
            if retry_after is not None:
                self.send_header("retry-after", str(retry_after))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The client's deadline passed.

    def log_message(self, *_):
        pass


def _find(value, *keys):
    if isinstance(value, dict):
        for key, item in value.items():
            if key in keys and item is not None:
                yield item
            yield from _find(item, *keys)
    elif isinstance(value, list):
        for item in value:
            yield from _find(item, *keys)


def _example(schema, prompt, key=""):
    schema = schema.get("anyOf", [schema])[0]
    if "const" in schema or "enum" in schema:
        return schema["const"] if "const" in schema else schema["enum"][0]
    if schema["type"] == "object":
        return {key: _example(part, prompt, key) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        most = re.search(r"maxItems\W+(\d+)", str(schema))
        return schema["items"]["enum"][: most and int(most[1])]
    if "[0-9]{4}-" in str(schema):
        return re.findall(r"\d{4}-\d\d-\d\d", prompt)[-1]
    # Some providers' SDKs move the limits into the description. An unbounded schema has none.
    numeric = schema["type"] == "integer" or "[0-9]" in str(schema)
    if bounds := re.search(_RANGE, schema.get("description", "")) or (
        numeric and _stated(prompt, key)
    ):
        middle = (Decimal(bounds[1]) + Decimal(bounds[2])) / 2
        whole = schema["type"] == "integer"
        return int(middle) if whole else str(middle.quantize(Decimal("0.01"), ROUND_DOWN))
    if schema["type"] == "boolean":
        return True
    longest = re.search(r"maxLength\W+(\d+)", str(schema))
    return "Words from a stand-in."[: longest and int(longest[1])]


def _stated(prompt, key):
    lines = [line for line in prompt.splitlines() if re.search(_RANGE, line)]
    own = [line for line in lines if line.lstrip().startswith(f'- "{key}"')]
    return list(re.finditer(_RANGE, (own or lines)[-1]))[-1]


def _error(request, fail):
    if request.protocol == "anthropic":
        return {"type": "error", "error": {"type": fail.code or "error", "message": fail.message}}
    if request.protocol == "google":
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": fail.code}]
        return {"error": {"code": fail.status, "message": fail.message, "details": details}}
    return {"error": {"message": fail.message, "type": fail.code, "code": fail.code}}


def _chat(request, say):
    message = {"role": "assistant", "content": say.text, "reasoning": say.thinking or None}
    if say.finish == "refusal":
        message |= {"content": None, "refusal": say.text}
    elif request.tool:
        function = {"name": request.tool, "arguments": say.text}
        calls = [{"id": "call", "type": "function", "function": function}]
        message |= {"content": None, "tool_calls": calls}
    finish = "length" if say.finish == "length" else "stop"
    choice = {"message": message, "finish_reason": finish, "native_finish_reason": finish}
    choice |= {"logprobs": {"content": say.logprobs}} if say.logprobs else {}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": say.model or request.model + DATE,
        "provider": "stand-in",
        "choices": [{"index": 0, **choice}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def _responses(request, say):
    part = {"type": "output_text", "text": say.text, "annotations": []}
    if say.finish == "refusal":
        part = {"type": "refusal", "refusal": say.text}
    item = {"type": "message", "role": "assistant", "content": [part]}
    if request.tool:
        item = {
            "type": "function_call",
            "call_id": "c",
            "name": request.tool,
            "arguments": say.text,
        }
    summary = [{"type": "summary_text", "text": say.thinking}]
    thoughts = [{"type": "reasoning", "id": "thought", "summary": summary}] if say.thinking else []
    cut = say.finish == "length"
    return {
        "id": "reply",
        "object": "response",
        "created_at": 1,
        "model": say.model or request.model + DATE,
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "output": [*thoughts, {"id": "item", "status": "completed", **item}],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _anthropic(request, say):
    block = {"type": "text", "text": say.text}
    if request.tool:
        block = {"type": "tool_use", "id": "c", "name": request.tool, "input": json.loads(say.text)}
    thought = {"type": "thinking", "thinking": say.thinking, "signature": "signed"}
    reasons = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": say.model or request.model + DATE,
        "content": [thought, block] if say.thinking else [block],
        "stop_reason": reasons[say.finish],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _google(request, say):
    part = {"text": say.text}
    if request.tool:
        part = {"functionCall": {"name": request.tool, "args": json.loads(say.text)}}
    parts = [{"text": say.thinking, "thought": True}, part] if say.thinking else [part]
    reason = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[say.finish]
    return {
        "modelVersion": say.model or request.model + DATE,
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS},
    }


_REPLIES = {"chat": _chat, "responses": _responses, "anthropic": _anthropic, "google": _google}


def _chat_stream(whole, start, end):
    def chunk(text, finish=None):
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
        return whole | {"object": "chat.completion.chunk", "choices": [choice], "usage": None}

    return [chunk(start)], [
        chunk(end, "stop"),
        chunk("") | {"choices": [], "usage": whole["usage"]},
    ]


def _responses_stream(whole, start, end):
    at = {"item_id": "item", "output_index": 0, "content_index": 0, "logprobs": []}
    begun = whole | {"status": "in_progress", "output": [], "usage": None}
    deltas = [{"type": "response.output_text.delta", "delta": text, **at} for text in (start, end)]
    return (
        [{"type": "response.created", "response": begun}, deltas[0]],
        [deltas[1], {"type": "response.completed", "response": whole}],
    )


def _anthropic_stream(whole, start, end):
    def delta(text):
        return {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": text},
        }

    block = {"index": 0, "content_block": {"type": "text", "text": ""}}
    return [
        {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", **block},
        delta(start),
    ], [
        delta(end),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": whole["usage"]},
        {"type": "message_stop"},
    ]


def _google_stream(whole, start, end):
    def chunk(text, **more):
        content = {"role": "model", "parts": [{"text": text}]}
        return whole | {"candidates": [{"content": content, **more}]}

    return [chunk(start)], [chunk(end, finishReason="STOP")]


_STREAMS = {
    "chat": _chat_stream,
    "responses": _responses_stream,
    "anthropic": _anthropic_stream,
    "google": _google_stream,
}
