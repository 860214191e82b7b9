from datetime import timedelta
from decimal import Decimal
from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm, UsernameField
from django.contrib.auth.models import User

from torbel.funding.keys import SERVICES
from torbel.sessions.interventions import Refused, as_meant
from torbel.web.console.accounts import first
from torbel.web.console.forms import dollars_field


class SetupForm(UserCreationForm):  # type: ignore[type-arg]
    code = forms.CharField(label="Setup code", widget=forms.TextInput({"autocomplete": "off"}))
    field_order = ["code"]

    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        if not first.is_code(code):
            raise forms.ValidationError("That is not this server's setup code.")
        return code


class InviteForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}
        help_texts = {"username": ""}
        widgets = {"username": forms.TextInput({"autocomplete": "off"})}

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("Someone has that username already.")
        return name


class AllowanceForm(forms.Form):
    dollars = dollars_field(
        label="Total allowance in US$",
        required=False,
    )
    unlimited = forms.BooleanField(label="No limit on the server’s model keys", required=False)
    recruits = forms.BooleanField(
        label="May recruit and pay on the server’s Prolific and MTurk accounts", required=False
    )

    def clean_dollars(self) -> Decimal:
        """An empty box is no allowance, and never no limit."""
        try:
            return as_meant(self.cleaned_data["dollars"] or Decimal(0))
        except Refused as error:
            raise forms.ValidationError(str(error)) from None

    @property
    def terms(self) -> dict[str, Any]:
        given = self.cleaned_data
        dollars = None if given["unlimited"] else given["dollars"]
        return {"dollars": dollars, "recruits": given["recruits"]}


class KeyForm(forms.Form):
    """It is never drawn, so that a key cannot come back in a page."""

    service = forms.ChoiceField(choices=[(name, name) for name in SERVICES])
    key = forms.RegexField(
        r"\A[!-~]{8,1000}\Z",
        strip=True,
        error_messages=dict.fromkeys(
            ("required", "invalid"), "Paste the whole key, and nothing else. It has no spaces."
        ),
    )

    def clean_key(self) -> str:
        """In the wrong box, it would be sent to another company."""
        key: str = self.cleaned_data["key"]
        for name, service in SERVICES.items():
            if key.startswith(service.prefixes) and name != self.cleaned_data.get("service"):
                raise forms.ValidationError(f"That looks like a key for {service.name}.")
        return key


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.TypedChoiceField(
        label="It expires",
        choices=[
            (7, "In a week"),
            (30, "In 30 days"),
            (90, "In 90 days"),
            (365, "In a year"),
            (0, "Never"),
        ],
        coerce=int,
        required=False,
        initial=90,
        empty_value=None,
    )

    @property
    def lifetime(self) -> timedelta | None:
        days = self.cleaned_data["days"]
        return timedelta(days=self.fields["days"].initial if days is None else days) or None
