"""The interventions that need a value or a confirmation. Each has a page of its own."""

from dataclasses import dataclass

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from torbel.payments import quotes
from torbel.sessions.interventions import Action, Refused, intervene
from torbel.sessions.lifecycle import design_of
from torbel.studies.money import money
from torbel.studies.payment import NOTHING
from torbel.web.console import access, forms
from torbel.web.console.views.guard import form_page


@dataclass
class Offer:
    """`{}` stands for whoever the action is aimed at."""

    title: str
    effect: str
    button: str
    form: type[Form] = forms.ConfirmForm
    final: bool = False


_OFFERS: dict[str, Offer] = {
    Action.MESSAGE: Offer(
        "Send a message to {}",
        "It appears at once on their page. Agents do not see it, nor anyone who arrives later.",
        "Send",
        forms.MessageForm,
    ),
    Action.EXTEND: Offer(
        "Extend the deadlines of {}",
        "Asks that are open now, and waits in the lobby, last longer. Later asks do not.",
        "Extend",
        forms.ExtendForm,
    ),
    Action.EXTRA_TIME: Offer(
        "Give extra time to {}",
        "It holds for every ask in their society from now on. A factor of 1 takes it back.",
        "Give extra time",
        forms.ExtraTimeForm,
    ),
    Action.ADVANCE: Offer(
        "Advance {}?",
        "Time runs out now for every open ask. Each gets the game’s default, and counts as missed.",
        "Advance",
        final=True,
    ),
    Action.REMOVE: Offer(
        "Remove {}?",
        "They leave as a dropout. Once in the lobby or seated, they are owed their base pay and "
        "the bonus for their points so far. Their seat follows the study’s dropout policy.",
        "Remove",
        final=True,
    ),
    Action.END: Offer(
        "End {}?",
        "Play stops where it is. People in play are told that the game ended early, and are owed "
        "their base pay, their bonus so far, and a share for what they could not play. All data "
        "is kept.",
        "End {}",
        final=True,
    ),
}


@form_page
def action_page(
    request: HttpRequest, id: str, action: str, number: int | None = None, person: int | None = None
) -> HttpResponse:
    session = access.find_session(request, id)
    society = None if number is None else access.find_society(session, number)
    participant = None if person is None else access.find_participant(session, person)
    if action not in _OFFERS:
        raise Http404
    offer, author = _OFFERS[action], request.user.get_username()
    target = str(society or participant or "the session")
    back = reverse(
        "lab:board" if request.GET.get("from") == "board" else "console:session", args=[id]
    )
    form = offer.form(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        try:
            intervene(
                session,
                action,
                author,
                society=society,
                participant=participant,
                **form.cleaned_data,
            )
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"Recorded for {target}: {Action(action).label.lower()}.")
            return redirect(back)
    words = {"title": offer.title.format(target), "button": offer.button.format(target)}
    context = {"session": session, "offer": offer, "form": form, "back": back, **words}
    if action in (Action.END, Action.REMOVE):
        people = (society or session).participants.filter(**({"pk": person} if person else {}))
        owed = list(quotes.if_ended(session, people, removed=action == Action.REMOVE))
        context |= {
            "people": len(owed),
            "owed": money(sum(owed, NOTHING), design_of(id).study.payment.currency),
        }
    return render(request, "console/action.html", context)
