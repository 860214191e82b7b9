"""What commands share that take a study: it may be a bundle, or be held to one."""

from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.infra.process import say
from torbel.sessions.deviations import announcement, record
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.freezing.freezer import read_frozen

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
    for warning in check_analysis(design, options.study):
        say(f"Warning: {warning}")
    return design


def check_analysis(design: Design, file: Path) -> list[str]:
    """Raises `StudyError` for an outcome that the games do not give, and returns warnings."""
    if design.study.analysis is None:
        return []
    from torbel.analysis.reports.declared.checks import check_outcomes  # It is slow to import.

    return check_outcomes(design, str(file))


def as_json(session: Session) -> dict[str, object]:
    registered = record(session, design_of(session.pk))
    return {"preregistration": registered.model_dump()} if registered else {}
