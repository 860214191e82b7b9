"""A step that may spend money: what it would play, what that can cost, and setting it going."""

import math
from decimal import Decimal
from functools import cached_property

from django.contrib.auth.models import User
from django.db.models import Q

from torbel.funding.credit import credit_for
from torbel.studies.design import Design
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.model_checks import vet_models
from torbel.studies.warnings import warnings
from torbel.web.console import access, opening
from torbel.web.console.checklist import jobs, pilots
from torbel.web.console.checklist.jobs import Kind
from torbel.web.console.models.studies import StoredStudy, StudyVersion
from torbel_agents.keys import UnusableKey
from torbel_agents.player import ModelUnavailable


def launches(study: StoredStudy) -> int:
    """Grows with each. A page that knows an older count was acted on, and Back has led to it."""
    started = study.jobs.filter(Q(kind__in=[Kind.PILOT, Kind.RUN]) | Q(max_cost__isnull=False))
    return access.sessions_of(study).filter(test=False, batch=False).count() + started.count()


def design_for(kind: str, version: StudyVersion) -> Design:
    """Raises `NotOpened`. Only the study itself is held to its bundle."""
    if kind == Kind.RUN:
        return opening.read_registered(version)
    design = opening.read_stored(version)
    if kind == Kind.PILOT and not pilots.can_be_piloted(design):
        raise opening.NotOpened("This study's size is set by its timetable or an earlier session.")
    if design.study.continues:
        raise opening.NotOpened("A rehearsal has no stored societies for models to continue.")
    return pilots.pilot_of(design)


class Launch:
    """Of the study, of its pilot, or of a rehearsal with its models, which is a pilot's size."""

    def __init__(self, kind: str, version: StudyVersion) -> None:
        self.kind, self.version = kind, version
        self.design = design_for(kind, version)
        self.study = self.design.study
        self.totals = Totals.of(cells_of(self.design))
        self.pays = self.study.has_people and kind != Kind.REHEARSAL

    @property
    def title(self) -> str:
        if self.kind == Kind.REHEARSAL:
            return "Rehearse with the models"
        if self.kind == Kind.PILOT:
            return "Open the pilot" if self.pays else "Start the pilot"
        return "Open the session" if self.pays else "Start the run"

    @property
    def seats(self) -> int:
        return self.study.societies * self.design.seats

    @property
    def most_pay(self) -> Decimal | None:
        """For those who are seated. None if there is no limit."""
        each = self.study.payment.most(self.study.participants.lobby_seconds)
        return None if each is None else each * self.seats

    @cached_property
    def usual_cap(self) -> Decimal:
        """With none in the study, one that play will not reach."""
        enough = Decimal(math.floor(self.totals.worst_model_cost or 0) + 1)
        if (own := self.study.max_cost) is None:
            return enough
        return own if self.kind == Kind.RUN else min(own, enough)

    @property
    def warnings(self) -> list[str]:
        """Of the whole study, also before its pilot. Here it always has a cap."""
        whole = opening.read_stored(self.version)
        capped = whole.study.model_copy(update={"max_cost": self.usual_cap})
        return list(warnings(whole.model_copy(update={"study": capped})))

    def check(self, author: User) -> None:
        """Raises `NotOpened` for a model that no cap could hold, or that they may not use."""
        try:
            vet_models(self.design, self.usual_cap)
            for spec in self.design.models.values():
                credit_for(author, spec)
        except (ModelUnavailable, UnusableKey) as error:
            raise opening.NotOpened(str(error)) from None

    def begin(self, author: User, max_cost: Decimal | None) -> None:
        """Raises `NotOpened` or `NotStarted`. A server plays with people, and a job without."""
        if self.pays:
            opening.open_design(author, self.design, False, self.version, max_cost=max_cost)
        else:
            jobs.start(self.kind, author, self.version, max_cost)
