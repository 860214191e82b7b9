"""The researcher's pages for rooms."""

import csv
from urllib.parse import urlsplit

import segno
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from torbel.engine.text_files import UnreadableFile
from torbel.sessions.interventions import Refused
from torbel.storage.models import unguessable
from torbel.web.console.access import researcher, visible_sessions
from torbel.web.console.views.guard import form_page, page
from torbel.web.lab.actions import has_seats, put_in_room
from torbel.web.lab.addresses import only_this_computer
from torbel.web.lab.board import Board
from torbel.web.lab.labels import MOST_SEATS, numbered, read_labels
from torbel.web.lab.models import Room, Seat

_LARGEST_FILE = 1_000_000


def visible_rooms(user: User) -> QuerySet[Room]:
    return Room.objects.all() if user.is_superuser else Room.objects.filter(owner=user)


@form_page
def room_list(request: HttpRequest) -> HttpResponse:
    user = researcher(request)
    form = RoomForm(request.POST, request.FILES) if request.method == "POST" else RoomForm()
    if form.is_valid():
        return redirect("lab:room", form.save(user).pk)
    rooms = visible_rooms(user).annotate(size=Count("seats")).order_by("name", "pk")
    return render(request, "lab/rooms.html", {"rooms": rooms, "form": form})


@form_page
def room_page(request: HttpRequest, id: int) -> HttpResponse:
    room = _find(request, id)
    if request.method == "POST":
        try:
            return _change(request, room)
        except Refused as refusal:
            messages.warning(request, str(refusal))
            return redirect("lab:room", id)
    sessions = visible_sessions(researcher(request)).defer("design")
    waiting = sessions.filter(Q(room=None) | Q(room__closed=True), full=False).order_by("-created")
    context = {
        "room": room,
        "current": sessions.filter(room=room).first(),
        "at_debrief": Board(room.session).at_debrief if room.session else [],
        "choices": list(filter(has_seats, waiting)),
        "local_only": only_this_computer(urlsplit(settings.TORBEL_URL).hostname or ""),
    }
    return render(request, "lab/room.html", context)


def _change(request: HttpRequest, room: Room) -> HttpResponse:
    gone = request.POST.get("gone", "").split()
    match request.POST.get("action"):
        case "put":
            sessions = visible_sessions(researcher(request))
            session = get_object_or_404(sessions, pk=request.POST.get("session"))
            put_in_room(room, session, gone)
            return redirect("lab:board", session.pk)
        case "clear":
            put_in_room(room, None, gone)
        case "renew" | "delete" if room.session_id:
            raise Refused("Clear the room first.")
        case "renew":
            seat = get_object_or_404(room.seats, label=request.POST.get("seat"))
            room.seats.filter(pk=seat.pk).update(secret=unguessable())
            messages.info(request, f"Seat {seat} has a new link. The old one no longer works.")
        case "delete":
            room.delete()
            return redirect("lab:rooms")
        case _:
            raise BadRequest("The action must be put, clear, renew or delete.")
    return redirect("lab:room", room.pk)


@page
def cards(request: HttpRequest, id: int) -> HttpResponse:
    room = _find(request, id)
    codes = [(seat, segno.make_qr(seat.url, error="m").svg_data_uri()) for seat in room.seats.all()]
    return render(request, "lab/cards.html", {"room": room, "codes": codes})


@page
def links(request: HttpRequest, id: int) -> HttpResponse:
    seats = _find(request, id).seats.all()
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="room-{id}-links.csv"'
    # No label can begin as a spreadsheet's formula does.
    csv.writer(response).writerows([("label", "url"), *((seat.label, seat.url) for seat in seats)])
    return response


def _find(request: HttpRequest, id: int) -> Room:
    return get_object_or_404(visible_rooms(researcher(request)), pk=id)


class RoomForm(forms.Form):
    name = forms.CharField(label="Name", max_length=100)
    count = forms.IntegerField(
        label="Number of seats", required=False, min_value=1, max_value=MOST_SEATS
    )
    labels = forms.FileField(label="Or a label file", required=False)

    def clean_labels(self) -> list[str]:
        if (file := self.cleaned_data["labels"]) is None:
            return []
        if file.size > _LARGEST_FILE:
            raise forms.ValidationError("This file is over 1 MB, so it is not a list of labels.")
        try:
            return read_labels(file.read())
        except UnreadableFile as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        given = self.cleaned_data
        if not self.errors and bool(given["count"]) == bool(given["labels"]):
            raise forms.ValidationError("Give either a number of seats or a label file.")

    @transaction.atomic
    def save(self, owner: User) -> Room:
        room = Room.objects.create(name=self.cleaned_data["name"], owner=owner)
        labels = self.cleaned_data["labels"] or numbered(self.cleaned_data["count"])
        Seat.objects.bulk_create(Seat(room=room, label=label) for label in labels)
        return room
