"""Whether a reply came from the model that a study names."""

import re

# What a provider adds to a name, or leaves off it, for one and the same model.
_EDITION = re.compile(
    r"([-@](\d{4}-\d\d-\d\d|\d{8}|\d\d-\d{4}|\d\d-\d\d|[01]\d{3}|0\d\d)|-latest)$"
)
_ROUTING = re.compile(":(latest|free|nitro|floor|online|exacto)$")


def is_same_model(named: str, reported: str) -> bool:
    """`named` has its provider's prefix. A reply that names no model says nothing against it."""
    ours, theirs = _plain(named.partition(":")[2]), _plain(reported)
    if theirs.endswith("gguf"):  # llama.cpp reports the file that it loaded.
        return _letters(ours) in _letters(theirs)
    # Two dates are two models, but a name without one stands for any.
    pairs = ((ours, theirs), (ours, _undated(theirs)), (_undated(ours), theirs))
    latest = ours.endswith("-latest") and _undated(ours) == _undated(theirs)
    return not theirs or latest or any(_letters(a) == _letters(b) for a, b in pairs)


def _plain(name: str) -> str:
    return _ROUTING.sub("", name.lower().replace("\\", "/").rpartition("/")[2])


def _undated(name: str) -> str:
    return _EDITION.sub("", name)


def _letters(name: str) -> str:
    """Less its punctuation, in which providers differ."""
    return re.sub(r"[\W_]+", "", name)
