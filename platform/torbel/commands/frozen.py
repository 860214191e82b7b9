"""What commands share that take a study: it may be a bundle, or be held to one."""

from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.commands.base import say
from torbel.freezing.freezer import read_frozen
from torbel.freezing.record import announcement, record
from torbel.live.models import Session
from torbel.live.sessions import design_of
from torbel.studies.design import Design

STUDY_HELP = "a study file, or a folder from `torbel freeze`"


def add_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--frozen", type=Path, metavar="DIR", help="record how the study differs from this bundle"
    )


def chosen_design(options: Namespace) -> Design:
    """Prints any deviations, and goes on."""
    design = read_frozen(options.study, options.frozen)
    for line in announcement(design.registration):
        say(line)
    return design


def as_json(session: Session) -> dict[str, object]:
    registered = record(session, design_of(session.pk))
    return {"preregistration": registered.model_dump()} if registered else {}
