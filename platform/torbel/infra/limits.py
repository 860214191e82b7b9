"""Every limit on what a stranger, a page or an upload can ask for. docs/security.md lists them."""

import re
from itertools import accumulate

KB = 1024
MB = 1024 * KB

# Sockets
FRAME_BYTES = 256 * KB
# Each whole KB of a frame counts as one more frame.
FRAMES_A_SECOND = 4000
QUEUED_FRAMES = 1000
QUEUED_BYTES = 2 * MB
UNSENT_BYTES = 1 * MB
SOCKETS_A_PARTICIPANT = 16

# Requests
NESTING = 32
BODY_BYTES = 2 * MB
UPLOAD_MB = 10
MULTIPART_BYTES = (UPLOAD_MB + 1) * MB
SILENT_SECONDS = 60
JOINS_AN_HOUR = 30_000

# Wrong passwords and sign-in links
GUESS_MINUTES = 5
GUESSES_AT_ACCOUNT_FROM_ADDRESS = 5
GUESSES_AT_ACCOUNT = 30
GUESSES_FROM_ADDRESS = 100

# An uploaded study
STUDY_TEXT_BYTES = 100 * KB
STUDY_FILES = 500
STUDY_TABLES = 30
STUDY_SOCIETIES = 2500
STUDY_PLAYERS = 100
STUDY_TURNS_A_SOCIETY = 20_000
STUDY_TURNS = 500_000
STUDY_PLAYOUTS = 200
# Rows × the template's length, which counts as 100 characters at the least.
STUDY_PERSONAS = 20_000_000

# An unclosed string runs to the end, so that no byte is read twice.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEP = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))


def too_deep(json: bytes) -> bool:
    """Found without parsing it."""
    if json.count(b"[") + json.count(b"{") <= NESTING:
        return False
    brackets = _STRING.sub(b"", json).translate(None, _NOT_BRACKETS)
    return any(depth > NESTING for depth in accumulate(map(_STEP.__getitem__, brackets)))
