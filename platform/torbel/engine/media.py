"""The kinds of file that a study can show."""

from pathlib import PurePosixPath

TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".wav": "audio/wav",
    ".pdf": "application/pdf",
    ".js": "text/javascript",
}


def type_of(file: str) -> str:
    """Empty for any other kind."""
    return TYPES.get(PurePosixPath(file).suffix.lower(), "")


def endings(kind: str) -> str:
    return ", ".join(ending for ending, each in TYPES.items() if each.startswith(kind))
