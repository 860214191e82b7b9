"""Keeps two runs from playing the same thing at once, and so from buying its calls twice."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from torbel.infra.locks import Busy, exclusive
from torbel.storage.models import Session
from torbel.studies.design import Design


class AlreadyRunning(Exception):
    """Another run has the session, the study or the folder."""


def alone_with(session: Session, fresh: str = "--fresh") -> AbstractContextManager[None]:
    """`fresh` is how the researcher asks for a new run."""
    return _alone(session.pk, _playing(f"session {session.pk}", fresh))


def alone_with_study(design: Design, fresh: str = "--fresh") -> AbstractContextManager[None]:
    """From before there is a session, so that two runs that start together do not both play."""
    return _alone(_hashed(f"{design.folder}/{design.fingerprint}"), _playing("this study", fresh))


def alone_with_folder(out: Path) -> AbstractContextManager[None]:
    refusal = f"Another run is going to write to {out}. Name another folder."
    return _alone(_hashed(str(out.resolve())), refusal)


def _playing(what: str, fresh: str) -> str:
    return f"Another process is playing {what}. To play it a second time, add {fresh}."


@contextmanager
def _alone(name: str, refusal: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(exclusive(f"run-{name}", 0.2))
        except Busy:
            raise AlreadyRunning(refusal) from None
        yield


def _hashed(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
