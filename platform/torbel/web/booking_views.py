"""A person's page before their appointment: the times to book, a countdown and a calendar file."""

from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from torbel.engine.language import filled
from torbel.sessions import appointments
from torbel.sessions.entry import by_token, digest_of
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.estimate import length
from torbel.studies.money import money
from torbel.studies.timing import Appointments

_WORDS = {
    "choose": "Choose a time",
    "booked": "Your time is booked",
    "about": "You play live with other people, so everyone starts together.",
    "terms": "More people may book than there are seats. If you come in time and get no seat, you "
    "are paid {pay} all the same.",
    "come": "Open this page again {early} minutes before your time. It lets you in by itself. "
    "Keep its address, which is also in the calendar file.",
    "opens_in": "You are let in after",
    "calendar": "Add to my calendar",
    "change": "Choose another time",
    "cancel": "Cancel my booking",
    "taken": "That time has just been filled. Please choose another.",
    "missed": "The time that you booked has passed.",
    "none": "No time is free just now. Thank you for your interest.",
    "closed": "This study has closed",
}
_IN_CALENDAR = "Open this address when this entry begins. Play starts {early} minutes later."


def page(request: HttpRequest, person: Participant) -> HttpResponse:
    session, design, plan = _study_of(person)
    at, payment = person.appointment, design.study.payment
    values = {
        "pay": money(payment.base_for("unmatched"), payment.currency, design.language.code),
        "early": f"{plan.early_minutes:g}",
    }
    missed = at is not None and appointments.is_over(plan, at)
    context = {
        "language": design.study.language,
        "title": session.title,
        "token": person.token,
        "say": {key: filled(design.language.say(text), values) for key, text in _WORDS.items()},
        "closed": session.full,
        "missed": missed,
        "taken": "taken" in request.GET,
        "free": [s for s in appointments.slots(session, plan) if s.is_free and s.at != at],
    }
    if at is not None and not missed:
        wait = f"{appointments.seconds_to_wait(plan, at):.1f}"
        context |= {"booked": datetime.fromtimestamp(at, UTC), "wait": wait}
    return render(request, "participant/booking.html", context)


@csrf_exempt  # The address is their secret.
@require_POST
def book(request: HttpRequest, token: str) -> HttpResponse:
    session, _, plan = _study_of(person := _person(token))
    times = {start.isoformat(): start.timestamp() for start in plan.times} | {"none": None}
    wanted = request.POST.get("time", "")
    done = wanted in times and appointments.book(session, plan, person, times[wanted])
    return redirect(reverse("play", args=[token]) + ("" if done else "?taken"))


@never_cache
@require_safe
def calendar(request: HttpRequest, token: str) -> HttpResponse:
    import icalendar  # Slow to import.

    session, design, plan = _study_of(person := _person(token))
    if person.appointment is None:
        return redirect("play", token)
    start = datetime.fromtimestamp(person.appointment, UTC)
    address = settings.TORBEL_URL + reverse("play", args=[token])
    come = filled(design.language.say(_IN_CALENDAR), {"early": f"{plan.early_minutes:g}"})
    event = icalendar.Event.new(
        summary=session.title,
        description=f"{come} {address}",
        url=address,
        start=start - timedelta(minutes=plan.early_minutes),
        end=start + timedelta(minutes=length(design).minutes),
        # The same for any time, so that a new file moves the entry.
        uid=digest_of(session, f"calendar/{person.pk}"),
    )
    file = icalendar.Calendar.new(prodid="-//Torbel//EN", subcomponents=[event])
    headers = {"Content-Disposition": 'attachment; filename="appointment.ics"'}
    return HttpResponse(file.to_ical(), "text/calendar; charset=utf-8", headers=headers)


def _person(token: str) -> Participant:
    if person := by_token(token):
        return person
    raise Http404


def _study_of(person: Participant) -> tuple[Session, Design, Appointments]:
    design = design_of(person.session_id)
    if not design.study.appointments:
        raise Http404
    session = Session.objects.defer("design").get(pk=person.session_id)
    return session, design, design.study.appointments
