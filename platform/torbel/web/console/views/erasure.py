from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.erasure import participants, sessions
from torbel.payments.accounts import account_of
from torbel.sessions import entry
from torbel.sessions.interventions import Refused
from torbel.sessions.lifecycle import design_of
from torbel.web.console import access
from torbel.web.console.views.guard import form_page


@form_page
def erase_page(request: HttpRequest, id: str, person: int) -> HttpResponse:
    session = access.find_session_to_pay(request, id)
    participant, account = access.find_participant(session, person), account_of(person)
    others = access.visible_sessions(request.user).exclude(pk=id)
    elsewhere = [
        other
        for other in entry.with_id(account.external_id, others)
        if access.may_pay(access.researcher(request), other.session)
    ]
    if request.method == "POST":
        try:
            participants.erase(participant, request.user.get_username())
        except Refused as refusal:
            messages.warning(request, f"Nothing was erased. {refusal}")
            return redirect(request.path)
        messages.success(request, f"Participant {person} is erased.")
        if elsewhere:
            messages.success(request, "Their id is in this session too.")
            return redirect("console:erase", elsewhere[0].session_id, elsewhere[0].pk)
        return redirect("console:session", id)
    context = {
        "session": session,
        "account": account,
        "currency": design_of(id).study.payment.currency,
        "elsewhere": elsewhere,
        "obstacle": participants.obstacle(participant),
        "erasure": entry.erasures(id).filter(participant=person).first(),
    }
    return render(request, "console/erase.html", context)


@form_page
def delete_page(request: HttpRequest, id: str) -> HttpResponse:
    session = access.find_session_to_pay(request, id)
    if request.method == "POST":
        source = access.sources_of(access.researcher(request), [session]).get(id)
        try:
            sessions.delete(session)
        except Refused as refusal:
            messages.warning(request, f"Nothing was deleted. {refusal}")
            return redirect("console:session", id)
        messages.success(request, f"Session {id} is deleted.")
        return (
            redirect("console:study", source.study_id) if source else redirect("console:sessions")
        )
    context = {"session": session, "obstacle": sessions.obstacle(session)}
    return render(request, "console/delete.html", context)
