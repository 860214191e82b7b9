"""Writes a publication into a folder that is empty, or holds an earlier one and nothing else."""

import hashlib
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from torbel.sessions.interventions import Refused

MANIFEST = "publication.json"


def write(files: Iterable[tuple[str, str]], out: Path) -> None:
    """The earlier publication's pages all go, since one may show someone who was erased since."""
    earlier = _earlier_publication(out)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as draft:
        digests = {}
        for name, text in files:
            Path(draft, name).write_text(text, encoding="utf-8")
            digests[name] = _digest(Path(draft, name))
        Path(draft, MANIFEST).write_text(json.dumps({"torbel_publication": digests}, indent=1))
        for file in earlier:
            file.unlink()
        for name in (MANIFEST, *digests):
            Path(draft, name).replace(out / name)


def _earlier_publication(out: Path) -> list[Path]:
    if not out.exists():
        return []
    if not out.is_dir():
        raise Refused(f"{out} is a file. Name a new or empty folder.")
    present = sorted(out.iterdir())
    try:
        ours = dict(json.loads((out / MANIFEST).read_bytes())["torbel_publication"])
        ours[MANIFEST] = _digest(out / MANIFEST)
    except (OSError, ValueError, LookupError, TypeError):
        ours = {}
    for file in present:
        if file.name not in ours or not file.is_file() or _digest(file) != ours[file.name]:
            raise Refused(
                f"{out} holds {file.name}, which is not as `publish` wrote it. "
                "Nothing was changed. Name a new or empty folder."
            )
    return present


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
