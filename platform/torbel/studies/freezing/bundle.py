"""A bundle on disk: its files, the list of their checksums, and the hash of that list."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from torbel.engine.text_files import UnreadableFile
from torbel.studies.freezing import copies
from torbel.studies.registration import Deviation

# Both are in the format of `sha256sum`, so that a bundle can be checked without Torbel.
CHECKSUMS = "SHA256SUMS"
HASH = "torbel-bundle.sha256"
_LINE = re.compile(r"^([0-9a-f]{64})  ([^\r\n]+)", re.MULTILINE)
# Left behind by looking at a folder, or by keeping it.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".git"}


@dataclass(frozen=True)
class Bundle:
    sha256: str
    checksums: bytes
    files: Mapping[str, bytes]

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> "Bundle":
        lines = "".join(f"{_checksum(files[path])}  {path}\n" for path in sorted(files)).encode()
        return cls(_checksum(lines), lines, files)

    @classmethod
    def read(cls, folder: Path) -> "Bundle":
        if not folder.is_dir():
            raise UnreadableFile(f"{folder} is not a folder. Name one that `torbel freeze` wrote.")
        if not (folder / HASH).is_file():
            raise UnreadableFile(
                f"{folder} is not a frozen study: it has no {HASH}. "
                "`torbel freeze STUDY --out DIR` writes one."
            )
        files = {
            file.relative_to(folder).as_posix(): file.read_bytes()
            for file in sorted(folder.rglob("*"))
            if file.is_file() and _LITTER.isdisjoint(file.relative_to(folder).parts)
        }
        checksums, sha256 = files.pop(CHECKSUMS, b""), _listed(files.pop(HASH)).get(CHECKSUMS)
        if not (sha256 and _listed(checksums)):
            broken = CHECKSUMS if sha256 else HASH
            raise UnreadableFile(
                f"{folder} cannot be checked, since its {broken} is missing or damaged. "
                "Get the registered copy."
            )
        return cls(sha256, checksums, files)

    @property
    def sealed(self) -> dict[str, bytes]:
        """All that its folder holds. The hash comes last, so that half a bundle is none."""
        seal = f"{self.sha256}  {CHECKSUMS}\n".encode()
        return {**self.files, CHECKSUMS: self.checksums, HASH: seal}

    def write(self, folder: Path) -> None:
        for path, content in self.sealed.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    def study_file(self, folder: Path) -> Path:
        if path := copies.study_file(_listed(self.checksums)):
            return folder / path
        raise UnreadableFile(f"{folder} lists no study file. Get the registered copy.")

    def damage(self) -> Iterator[Deviation]:
        """How the folder has changed since it was frozen."""
        if _checksum(self.checksums) != self.sha256:
            yield Deviation(what="The bundle's checksums do not match its hash", where=[CHECKSUMS])
        listed, found = _listed(self.checksums), self.files.keys()
        both = found & listed.keys()
        for how, paths in {
            "edited in": {path for path in both if _checksum(self.files[path]) != listed[path]},
            "removed from": listed.keys() - found,
            "added to": found - listed.keys(),
        }.items():
            if paths:
                files = "A file was" if len(paths) == 1 else "Files were"
                what = f"{files} {how} the bundle after freezing"
                yield Deviation(what=what, where=sorted(paths))


def _listed(checksums: bytes) -> dict[str, str]:
    return {path: checksum for checksum, path in _LINE.findall(checksums.decode(errors="replace"))}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
