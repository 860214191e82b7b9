"""Bills a stand-in's requests by Anthropic's published rules for its prompt cache."""

import hashlib
import json
import threading
from dataclasses import replace

_CHARACTERS_PER_TOKEN = 4
_SHORTEST_CACHED = 1024
_LOOKBACK = 20


class Cache:
    """A handler. `billed` and `uncached` are in tokens at the plain price of input."""

    def __init__(self):
        self.billed = self.uncached = 0
        self._kept = set()
        self._lock = threading.Lock()

    def __call__(self, request):
        prefixes, marks = _prefixes(request.body)
        assert len(marks) <= 4
        whole = prefixes[-1][1]
        with self._lock:
            reached = [each for mark in marks for each in prefixes[: mark + 1][-_LOOKBACK:]]
            read = max((tokens for key, tokens in reached if key in self._kept), default=0)
            stored = [prefixes[mark] for mark in marks if prefixes[mark][1] >= _SHORTEST_CACHED]
            written = max([read, *(tokens for _, tokens in stored)]) - read
            self._kept.update(key for key, _ in stored)
            self.billed += whole - read - written + 0.1 * read + 1.25 * written
            self.uncached += whole
        usage = {
            "input_tokens": whole - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": 0,
        }
        return replace(request.valid(), usage=usage)


def _prefixes(body):
    """A key and a length for the request up to each block, and which blocks are marked."""
    setup = json.dumps([body.get(key) for key in ("tools", "output_config", "thinking")])
    digest, characters, prefixes, marks = hashlib.sha256(setup.encode()), len(setup), [], []
    for content in (body["system"], *(message["content"] for message in body["messages"])):
        for block in [{"text": content}] if isinstance(content, str) else content:
            digest.update(json.dumps(block["text"]).encode())
            characters += len(block["text"])
            marks += [len(prefixes)] * ("cache_control" in block)
            prefixes.append((digest.hexdigest(), characters // _CHARACTERS_PER_TOKEN))
    return prefixes, marks
