"""The interventions that need a value or a confirmation. Each has a page of its own."""

from django.contrib import messages
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from torbel.payments import quotes
from torbel.sessions.intervention_kinds import KINDS
from torbel.sessions.interventions import Action, Refused, intervene
from torbel.sessions.lifecycle import design_of
from torbel.studies.money import money
from torbel.studies.payment import NOTHING
from torbel.web.console import access, forms, opening
from torbel.web.console.views.guard import form_page


@form_page
def action_page(
    request: HttpRequest, id: str, action: str, number: int | None = None, person: int | None = None
) -> HttpResponse:
    session = access.find_session(request, id)
    society = None if number is None else access.find_society(session, number)
    participant = None if person is None else access.find_participant(session, person)
    if action not in KINDS or not (offer := KINDS[action].confirmation):
        raise Http404
    author = request.user.get_username()
    target = str(society or participant or "the session")
    back = reverse(
        "lab:board" if request.GET.get("from") == "board" else "console:session", args=[id]
    )
    form = forms.InterventionForm(KINDS[action], request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            amount = form.cleaned_data.get("amount")
            access.check_may_order(access.researcher(request), session, action, amount)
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
            recorded = f"Recorded for {target}: {Action(action).label.lower()}."
            if action in (Action.ADD_PLACES, Action.ADD_SOCIETIES):
                places = session.societies.aggregate(all=Sum("people"))["all"]
                recorded += f" It now has {places:,} places for people in all."
            messages.success(request, recorded)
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


@form_page
def amend_page(request: HttpRequest, id: str) -> HttpResponse:
    session, refusal = access.find_session(request, id), None
    if request.method == "POST":
        try:
            if "study" in request.POST:
                design = opening.read_from_folder(request.POST.get("study", ""))
            else:
                design = opening.read_uploaded_files(request.FILES.getlist("files"))
            if changes := opening.amend(session, design, request.user.get_username()):
                changed = " ".join(
                    dict.fromkeys(change.what.rstrip(".") + "." for change in changes)
                )
                text = f"New societies now get version {session.version}. {changed}"
                messages.success(request, text)
            else:
                messages.warning(request, "Nothing changed. The session has that wording already.")
            return redirect("console:session", id)
        except opening.NotOpened as error:
            refusal = error
    context = {"session": session, "refusal": refusal, "studies": opening.study_files()}
    return render(request, "console/amend.html", context)
