from django import forms
from django.contrib.auth.models import User
from django.db import transaction

from torbel.engine.text_files import UnreadableFile
from torbel.web.lab.labels import MOST_SEATS, numbered, read_labels
from torbel.web.lab.models import Room, Seat

_LARGEST_FILE = 1_000_000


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
