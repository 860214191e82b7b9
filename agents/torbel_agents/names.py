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
    if ours.endswith("-latest"):
        (family, version), served = _parts(_undated(ours)), _parts(_undated(theirs))
        return not theirs or (family == served[0] and version in ("", served[1]))
    # Two dates are two models, but a name without one stands for any.
    pairs = ((ours, theirs), (ours, _undated(theirs)), (_undated(ours), theirs))
    return not theirs or any(_parts(a) == _parts(b) for a, b in pairs)


def _parts(name: str) -> tuple[str, str]:
    """Its letters and its digits, since providers put a version in different places."""
    name = re.sub(r"(?<=\d)[-.]0$", "", name)
    return re.sub("[^a-z]", "", name), re.sub(r"\D", "", name)


def _plain(name: str) -> str:
    return _ROUTING.sub("", name.lower().replace("\\", "/").rpartition("/")[2])


def _undated(name: str) -> str:
    return _EDITION.sub("", name)


def _letters(name: str) -> str:
    """Less its punctuation, in which providers differ."""
    return re.sub(r"[\W_]+", "", name)
