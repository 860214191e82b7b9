"""The errors that a researcher can put right, and which need a sentence and no traceback."""

from torbel.batch.run_locks import AlreadyRunning
from torbel.engine import GameError
from torbel.engine.learning import LearningError
from torbel.engine.text_files import UnreadableFile
from torbel.infra.extras import MissingExtra
from torbel.recruiters.base import RecruiterError
from torbel.sessions.earlier import NotReady
from torbel.sessions.interventions import Refused
from torbel.sessions.lookup import NoSuchSession
from torbel.studies.problems import StudyError
from torbel_agents.player import ModelUnavailable

PLAIN = (
    AlreadyRunning,
    GameError,
    LearningError,
    MissingExtra,
    ModelUnavailable,
    NoSuchSession,
    NotReady,
    OSError,
    RecruiterError,
    Refused,
    StudyError,
    UnreadableFile,
)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
