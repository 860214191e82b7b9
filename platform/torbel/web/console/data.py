"""What a researcher may ask of exports and reports, in the console and the API alike."""

from importlib.metadata import entry_points
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import FileResponse
from django.utils.text import slugify

from torbel.sessions.lifecycle import of_study
from torbel.storage.models import Session
from torbel.web.console import access, export_jobs
from torbel.web.middleware import REPORT_POLICY

FORMATS = {"csv": "CSV", "stata": "Stata", "parquet": "Parquet", "otree": "oTree’s layouts"}
BASELINES = sorted(entry_points(group="torbel.baselines").names)

_SCOPES = ("session", "study")
_ON, _OFF = ("1", "true", "on", "yes"), ("", "0", "false", "off", "no")


class _Switch(forms.BooleanField):
    """Django's checkbox would take "0" and "no" for yes."""

    widget = forms.TextInput

    def to_python(self, value: object) -> bool:
        word = str(value or "").lower()
        if word not in _ON + _OFF:
            raise forms.ValidationError("Give true or false.")
        return word in _ON


class _Request(forms.Form):
    scope = forms.ChoiceField(
        choices=[(scope, scope) for scope in _SCOPES],
        error_messages=dict.fromkeys(("required", "invalid_choice"), "Choose session or study."),
    )

    def __init__(self, user: User, session: Session, *bound: Any) -> None:
        super().__init__(*bound)
        self.user, self.session = user, session

    def sessions(self) -> list[Session]:
        if self.cleaned_data.get("scope") == "study":
            return study_of(self.user, self.session)
        return [self.session]

    def problems(self) -> list[tuple[str, str]]:
        return [(key, str(error)) for key, errors in self.errors.items() for error in errors]

    def _name(self, ending: str) -> str:
        which = "study" if self.cleaned_data["scope"] == "study" else self.session.pk
        return f"{slugify(self.session.name) or 'torbel'}-{which}-{ending}"


class ExportRequest(_Request):
    format = forms.ChoiceField(
        choices=list(FORMATS.items()),
        error_messages=dict.fromkeys(
            ("required", "invalid_choice"), f"Choose a format: {', '.join(FORMATS)}."
        ),
    )
    identified = _Switch(required=False)

    def clean(self) -> None:
        # Kept, so that the sessions exported are the ones that were checked.
        self._sessions = self.sessions()
        allowed = all(access.may_pay(self.user, session) for session in self._sessions)
        if self.cleaned_data.get("identified") and not allowed:
            self.add_error("identified", "Outside ids are for the owner of every session included.")

    def response(self) -> FileResponse:
        format, identified = self.cleaned_data["format"], self.cleaned_data["identified"]
        made = export_jobs.export([session.pk for session in self._sessions], format, identified)
        name = self._name(f"{format}{'-identified' * identified}.zip")
        return FileResponse(made, as_attachment=True, filename=name)


class ReportRequest(_Request):
    """Each file is sent under its baseline's name."""

    download = _Switch(required=False)

    def __init__(self, user: User, session: Session, *bound: Any) -> None:
        super().__init__(user, session, *bound)
        self.fields |= {name: forms.FileField(required=False) for name in BASELINES}

    def clean(self) -> None:
        if set(self.files) - set(BASELINES):
            raise forms.ValidationError(f"The baselines are {', '.join(BASELINES)}.")

    def response(self) -> FileResponse:
        baselines = {name: file.read() for name in BASELINES if (file := self.cleaned_data[name])}
        return FileResponse(
            export_jobs.report([session.pk for session in self.sessions()], baselines),
            as_attachment=self.cleaned_data["download"],
            filename=self._name("report.html"),
            content_type="text/html; charset=utf-8",
            headers={"Content-Security-Policy": REPORT_POLICY},
        )


def study_of(user: User, session: Session) -> list[Session]:
    return list(of_study(session, access.visible_sessions(user)).defer("design"))
