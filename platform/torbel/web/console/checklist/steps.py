"""A study's checklist, from what is stored: what is done, what is outdated and what is next."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.urls import reverse

from torbel.batch import runs
from torbel.recruiters.models import Listing
from torbel.recruiters.registry import recruiter_for, recruiter_name
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.web.console import access, opening
from torbel.web.console.checklist import jobs, pilots
from torbel.web.console.checklist.jobs import Kind, State
from torbel.web.console.checklist.launch import launches
from torbel.web.console.models.jobs import StudyJob
from torbel.web.console.models.studies import StoredStudy, StudyVersion
from torbel.web.console.owed import Owed
from torbel.web.console.studies import store


@dataclass(frozen=True)
class Button:
    label: str
    url: str
    # For one that acts at once, the name and the value that its form sends.
    sends: tuple[str, object] | None = None


@dataclass
class Step:
    """Its words are in the template of the same name, which is given `facts`."""

    name: str
    title: str
    buttons: list[Button]
    done: bool = False
    # It was done for a version that has been edited since.
    outdated: bool = False
    # It has begun, and is not over.
    begun: bool = False
    job: StudyJob | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def working(self) -> bool:
        return self.job is not None and self.job.state == State.RUNNING

    @property
    def state(self) -> str:
        states = {"working": self.working, "done": self.done, "outdated": self.outdated}
        return next((name for name, holds in states.items() if holds), "left")

    @property
    def percent(self) -> int:
        """Of a job that is working. A run's own session is ahead of what the job last said."""
        assert self.job
        plays = self.job.session_id and self.facts.get("session") == self.job.session
        return int(100 * (self.facts["standing"].progress if plays else self.job.progress))

    @property
    def template(self) -> str:
        return f"console/checklist/steps/{self.name}.html"


class Checklist:
    def __init__(self, study: StoredStudy, user: User) -> None:
        self.study, self.user = study, user
        self.version = store.latest(study)
        found = _read(self.version, self.version.saved)
        self.design = found if isinstance(found, Design) else None
        self.refusal = None if self.design else found
        jobs.running()
        rows = access.sessions_of(study).select_related("ownership__version", "ownership__owner")
        self.sessions = list(rows.defer("design").order_by("-created", "pk"))
        paid = [each for each in self.sessions if not (each.test or each.parent_id)]
        self.pilots = [each for each in paid if pilots.is_pilot(each, study)]
        self.real = [each for each in paid if each not in self.pilots]

    @cached_property
    def steps(self) -> list[Step]:
        steps = [*self._before(), *self._during(), *self._after()]
        for step in steps:
            if step.working and step.job:
                label = "Stop the run" if step.job.kind == Kind.RUN else f"Stop the {step.job.kind}"
                stop = Button(label, self._url("study"), ("stop", step.job.pk))
                stoppable = step.job.kind != Kind.FREEZE and not step.job.told_to_stop
                step.buttons = [stop] if stoppable else []
        return steps

    @cached_property
    def next(self) -> Step | None:
        """From the furthest that was taken, since those before it were skipped. One that was
        begun or has to be done again comes first."""
        taken = (n for n, step in enumerate(self.steps) if step.done or step.begun or step.working)
        left = (s for s in self.steps[max(taken, default=0) :] if s.working or not s.done)
        able = [s for s in left if s.working or s.buttons or s.facts.get("link")]
        if not (able and (self.design or self.real)):
            return None
        return next((s for s in able if s.working or s.begun or s.outdated), able[0])

    def _before(self) -> Iterator[Step]:
        ready, here = self.design, self._url("study")
        play = Step("play", "Play it with bots", [])
        play.buttons = [Button("Play with bots", self._url("study_play"))] if ready else []
        yield self._judged(play, next((_version(s) for s in self.sessions if s.test), None))

        step = Step("rehearse", "Rehearse", [], job=self._job(Kind.REHEARSAL))
        last = self._job(Kind.REHEARSAL, state=State.DONE)
        step.facts["rehearsal"] = last
        if ready:
            step.buttons.append(
                Button("Rehearse" + " again" * bool(last), here, ("start", "rehearsal"))
            )
        if ready and ready.models and not ready.study.continues:
            step.buttons.append(self._launch("Rehearse with the models…", Kind.REHEARSAL))
        self._judged(step, last.version if last else None)
        if last and (last.result["stranded"] or last.result["troubles"]):
            step.done = False
        yield step

        step = Step("freeze", "Freeze", [], job=self._job(Kind.FREEZE))
        kept = list(self.study.bundles.defer("zipped").select_related("version").order_by("-pk"))
        step.facts["bundles"] = kept
        self._judged(step, kept[0].version if kept else None)
        if ready:
            step.buttons.append(Button("Freeze" + " again" * bool(kept), here, ("start", "freeze")))
        yield step

        if self.pilots or not ready or pilots.can_be_piloted(ready):
            yield self._pilot()

    def _pilot(self) -> Step:
        session = self.pilots[0] if self.pilots else None
        step = Step("pilot", "Pilot", [], job=self._job(Kind.PILOT), facts=self._of(session))
        if session and not session.ended:
            step.begun = True
            if session.batch:
                step.buttons += self._resume(session, "Resume the pilot…")
            else:
                way_in = self._recruit(session, " for the pilot")
                step.buttons += way_in.buttons
                step.facts["link"] = way_in.facts.get("link")
        elif session:
            self._judged(step, _version(session))
        if session:
            label = "See the pilot" if session.ended else "Watch the pilot"
            step.buttons.append(Button(label, _watching(session)))
        if self.design and pilots.can_be_piloted(self.design) and not step.begun:
            again = self._launch("Pilot again…" if session else "Pilot…", Kind.PILOT)
            step.buttons.insert(0, again)
        return step

    def _during(self) -> Iterator[Step]:
        session = self.real[0] if self.real else None
        design = design_of(session.pk) if session else self.design
        if design and not design.study.has_people:
            yield self._run(session)
            return
        step = Step("open", "Open a session", [], bool(session), facts=(facts := self._of(session)))
        if self.design:
            label = "Open another session…" if session else "Open a session…"
            step.buttons.append(self._launch(label, Kind.RUN))
        yield step
        yield self._recruit(session)
        step = Step("watch", "Watch", [], bool(session and session.ended), facts=facts)
        if session:
            step.buttons.append(Button("Watch the session", _watching(session)))
        yield step

    def _run(self, session: Session | None) -> Step:
        step = Step("run", "Run", [], job=self._job(Kind.RUN), facts=self._of(session))
        if session:
            step.done, step.begun = bool(session.ended), not session.ended
            step.buttons += self._resume(session, "Resume the run…") if step.begun else []
            if step.begun and not session.batch:  # It was opened through the API.
                step.buttons.append(Button("Watch the session", _watching(session)))
        if self.design:
            step.buttons.append(self._launch("Run again…" if session else "Run…", Kind.RUN))
        return step

    def _of(self, session: Session | None) -> dict[str, Any]:
        if session is None:
            return {}
        return {
            "session": session,
            "standing": runs.standing(session.pk),
            "registration": design_of(session.pk).registration,
            "edited": not self._is_current(_version(session)),
        }

    def _resume(self, session: Session, label: str) -> list[Button]:
        url = reverse("console:resume_run", args=[session.pk])
        able = session.batch and access.may_pay(self.user, session)
        return [Button(label, url)] if able else []

    def _recruit(self, session: Session | None, purpose: str = "") -> Step:
        design = design_of(session.pk) if session else self.design
        way = design.study.participants.recruiter if design else "link"
        step = Step("recruit", "Recruit", [], facts={"way": way, "session": session})
        step.facts["recruiter"] = name = recruiter_name(way)
        step.title = "Seat people in the lab" if way == "lab" else step.title
        if not (session and design):
            return step
        step.facts["arrived"] = arrived = session.participants.count()
        step.done = bool(arrived or session.ended)
        if way == "lab":
            step.facts["room"] = room = getattr(session, "room", None)
            step.done |= room is not None
            step.buttons = (
                [] if step.done else [Button(f"Choose a lab room{purpose}", reverse("lab:rooms"))]
            )
        elif way == "link" and not design.study.wave:
            offer = recruiter_for(session).recruit(confirmed=False)
            step.facts["link"] = None if session.full else offer.facts["url"]
        else:
            listing = Listing.objects.filter(session=session).first()
            step.facts["listing"] = listing = listing if listing and listing.is_published else None
            step.done |= listing is not None
            if not step.done and access.may_pay(self.user, session):
                on = "Invite people back" if way == "link" else f"Recruit on {name}"
                url = reverse("console:recruit", args=[session.pk])
                step.buttons.append(Button(f"{on}{purpose}…", url))
        return step

    def _after(self) -> Iterator[Step]:
        over = bool(self.real and self.real[0].ended)
        with_people = [each for each in (*self.real, *self.pilots) if not each.batch]
        if with_people or not self.design or self.design.study.has_people:
            yield self._pay(with_people, over)
        report = Step("report", "Report", [], over and self._made(Kind.REPORT))
        download = Step("download", "Download", [], over and self._made(Kind.EXPORT))
        if self.real:
            report.facts["sessions"] = download.facts["sessions"] = self.real
            report.buttons.append(Button("Read the report", self._url("study_report")))
            download.buttons.append(Button("Download the data", self._url("study_data")))
        yield from (report, download)

    def _pay(self, sessions: list[Session], over: bool) -> Step:
        """Every session counts, so that a new one hides nobody who is still owed."""
        sums = [(each, Owed(each), design_of(each.pk).study.payment.currency) for each in sessions]
        sums = [row for row in sums if row[1].earned]
        unpaid = [session for session, owed, _ in sums if owed.unpaid]
        step = Step("pay", "Pay", [], over and not unpaid, facts={"sums": sums})
        for session in unpaid:
            page = "lab:sheet" if access.in_lab(session) else "console:payments"
            label = "Pay participants" if len(unpaid) == 1 else f"Pay session {session.pk}"
            step.buttons.append(Button(label, reverse(page, args=[session.pk])))
        return step

    def _made(self, kind: str) -> bool:
        """Since the last session ended."""
        job = self._job(kind)
        return bool(job and all(s.ended is None or s.ended < job.started for s in self.real))

    def _judged(self, step: Step, version: StudyVersion | None) -> Step:
        step.done = version is not None and self._is_current(version)
        step.outdated = version is not None and not step.done
        return step

    def _is_current(self, version: StudyVersion) -> bool:
        """An edit that was undone outdates nothing."""
        return (version.toml, version.files) == (self.version.toml, self.version.files)

    def _job(self, kind: str, **wanted: str) -> StudyJob | None:
        found = self.study.jobs.filter(kind=kind, **wanted)
        return found.select_related("version").order_by("pk").last()

    def _launch(self, label: str, kind: str) -> Button:
        query = urlencode({"after": self._launches})
        return Button(label, f"{self._url('launch', kind)}?{query}")

    @cached_property
    def _launches(self) -> int:
        return launches(self.study)

    def _url(self, name: str, *more: str) -> str:
        return reverse(f"console:{name}", args=[self.study.pk, *more])


@lru_cache(maxsize=8)
def _read(version: StudyVersion, saved: object) -> Design | opening.NotOpened:
    """The page asks every second. A design that is opened is read anew, to draw its own seed."""
    try:
        return opening.read_stored(version)
    except opening.NotOpened as refusal:
        return refusal


def _version(session: Session) -> StudyVersion:
    assert session.ownership.version
    return session.ownership.version


def _watching(session: Session) -> str:
    in_lab = not session.batch and access.in_lab(session)
    return reverse("lab:board" if in_lab else "console:session", args=[session.pk])
