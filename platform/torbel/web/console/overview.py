"""What the session page shows. Each figure is one query, however large the session is."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, get_args

import msgspec
from django.core.paginator import Page, Paginator
from django.db.models import Count, IntegerField, Max, Q, Sum
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from torbel.engine.events import Source
from torbel.play.society_log import PATIENCE_SECONDS
from torbel.sessions import appointments
from torbel.sessions.balance import Balance, balances
from torbel.sessions.entry import erasures
from torbel.sessions.lifecycle import design_of
from torbel.sessions.model_alarms import OtherModel, other_models
from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Session, Society
from torbel.studies.payment import LONGEST_PAUSE_SECONDS
from torbel.web.console.charts import Chart, charts
from torbel.web.console.outcomes import ending_name, with_ending
from torbel.web.console.owed import Owed, trouble_in
from torbel.web.console.people import STEPS, Person, step_name
from torbel.web.console.progress import Standing
from torbel_agents.calls import Call

SOCIETIES_A_PAGE = 20
_PEOPLE_A_PAGE = 25
_INTERVENTIONS_A_PAGE = 10
_ALWAYS_SHOWN = ("consent", "instructions", "lobby", "play")
_FAULTS_SHOWN = 5
# A `torbel run` that has given no sign of life for this long has stopped.
_SILENCE_SECONDS = 15

_FAULTY = ~Q(log__fault="") & ~Q(log__outcome="completed")
_SOCIETY_COUNTS = {
    "total": Count("pk"),
    "completed": Count("pk", filter=Q(log__outcome="completed")),
    "faulty": Count("pk", filter=_FAULTY),
}

Row = dict[str, Any]


def with_counts(sessions: Iterable[Session]) -> list[Row]:
    """The rows of the sessions list."""
    listed = list(sessions)
    societies = Society.objects.filter(session__in=listed).values("session").order_by()
    counts = {row["session"]: row for row in societies.annotate(**_SOCIETY_COUNTS)}
    arrivals = Participant.objects.filter(session__in=listed).values_list("session")
    people = dict(arrivals.annotate(Count("pk")))
    none = dict.fromkeys(_SOCIETY_COUNTS, 0)  # A reproduction gains its societies one by one.
    pay = trouble_in(listed)
    return [
        {
            "session": s,
            "societies": counts.get(s.pk, none),
            "people": people.get(s.pk, 0),
            "pay": pay[s.pk],
        }
        for s in listed
    ]


class Overview:
    patience_minutes = PATIENCE_SECONDS // 60
    longest_pause_minutes = LONGEST_PAUSE_SECONDS // 60

    def __init__(self, session: Session, pages: Mapping[str, Any] | None = None) -> None:
        self.design = design = design_of(session.pk)
        self.session = session
        self.study = design.study
        self.models = design.models
        # A fork or a reproduction has people's answers, and no participants.
        self.has_people = design.study.has_people and not session.parent_id
        self._pages = pages or {}

    @property
    def run_stopped(self) -> bool:
        session = self.session
        silent = time.time() - session.heartbeat > _SILENCE_SECONDS
        unfinished = session.batch and session.state != Session.State.ENDED
        return unfinished and (silent or session.state == Session.State.PAUSED)

    @cached_property
    def counts(self) -> Row:
        return self.session.societies.aggregate(**_SOCIETY_COUNTS)

    @cached_property
    def page(self) -> Page[Society]:
        societies = self.session.societies.select_related("log")
        societies = societies.prefetch_related("solos") if self.design.afterwards else societies
        return Paginator(societies, SOCIETIES_A_PAGE).get_page(self._pages.get("page"))

    @cached_property
    def societies(self) -> list[Standing]:
        return [Standing(society, self.design) for society in self.page]

    @cached_property
    def people_page(self) -> Page[Any]:
        people = self.session.participants.select_related("log", "society__log", "sitting")
        return Paginator(with_ending(people).order_by("pk"), _PEOPLE_A_PAGE).get_page(
            self._pages.get("people")
        )

    @property
    def persons(self) -> list[Person]:
        erased = set(erasures(self.session.pk).values_list("participant", flat=True))
        return [Person(each, each.ending, each.pk in erased) for each in self.people_page]

    @cached_property
    def interventions(self) -> Page[Intervention]:
        newest_first = self.session.interventions.select_related("society").order_by("-pk")
        return Paginator(newest_first, _INTERVENTIONS_A_PAGE).get_page(self._pages.get("record"))

    @cached_property
    def balances(self) -> list[Balance]:
        return balances(self.session, self.design)

    @cached_property
    def slots(self) -> list[appointments.Slot]:
        plan = self.study.appointments if self.has_people else None
        return appointments.slots(self.session, plan) if plan else []

    @cached_property
    def unmatched(self) -> int:
        """How many people have finished alone, and wait for their bonus."""
        waiting = {"society__seated__isnull": True, "solo__state": "finished"}
        return self.session.participants.filter(**waiting).count() if self.design.afterwards else 0

    @cached_property
    def charts(self) -> list[Chart]:
        return charts(self.session, self.design)

    @cached_property
    def faults(self) -> list[Society]:
        """From any page, so that none is overlooked."""
        return list(self.session.societies.filter(_FAULTY).select_related("log")[:_FAULTS_SHOWN])

    @cached_property
    def people(self) -> Row:
        steps: Counter[str] = Counter(dict.fromkeys((STEPS[s] for s in _ALWAYS_SHOWN), 0))
        outcomes: Counter[str] = Counter()
        people = with_ending(self.session.participants.all())
        for ending, step in people.values_list("ending", "log__summary__step").order_by("outcome"):
            if ending:
                outcomes[ending_name(ending)] += 1
            else:
                steps[step_name(step)] += 1
        return {
            "steps": list(steps.items()),
            "outcomes": list(outcomes.items()),
            "active": steps.total(),
            "total": steps.total() + outcomes.total(),
        }

    @cached_property
    def answers(self) -> Row:
        sums = self.session.logs.aggregate(
            **{
                source: Sum(Cast(KT(f"summary__sources__{source}"), IntegerField()), default=0)
                for source in (*get_args(Source), "silence")
            }
        )
        return {
            "sources": [(source, count) for source, count in sums.items() if count],
            "total": sum(sums.values()),
            "defaulted": sums["timeout"] + sums["model_failure"],
        }

    @cached_property
    def calls(self) -> list[Row]:
        by_agent = self.session.calls.values("agent").annotate(
            count=Count("pk"),
            failed=Count("pk", filter=~Q(failure="")),
            unpriced=Count("pk", filter=Q(failure="", cost=None)),
            spent=Sum("cost"),
        )
        return [
            {**row, "model": self.models[row["agent"]].model} for row in by_agent.order_by("agent")
        ]

    @cached_property
    def other_models(self) -> list[OtherModel]:
        return other_models(self.session)

    @cached_property
    def failures(self) -> list[Row]:
        failed = self.session.calls.exclude(failure="").values("agent", "failure")
        groups = list(failed.annotate(count=Count("pk"), latest=Max("pk")).order_by("-latest"))
        latest = self.session.calls.in_bulk([group["latest"] for group in groups])
        return [
            {**group, "at": row.at, "error": msgspec.json.decode(row.call, type=Call).error}
            for group in groups
            if (row := latest.get(group["latest"]))
        ]

    @cached_property
    def owed(self) -> Owed:
        return Owed(self.session)
