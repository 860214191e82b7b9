from decimal import Decimal

from django import forms
from django.contrib.auth.models import User
from django.http import QueryDict

from torbel.sessions.intervention_kinds import Kind
from torbel.web.console.overview import Overview
from torbel.web.console.templatetags.console import dollars


def dollars_field(
    label: str, required: bool = True, initial: str | None = None
) -> forms.DecimalField:
    return forms.DecimalField(
        label=label,
        required=required,
        initial=initial,
        min_value=0,
        max_value=10**9 - 1,
        decimal_places=4,
        widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}),
        error_messages={"invalid": "Enter an amount in dollars, such as 12.50."},
    )


class ResumeForm(forms.Form):
    max_cost = dollars_field(
        label="New spending cap in US$",
        required=False,
    )

    def __init__(self, overview: Overview, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self._overview = overview

    def clean_max_cost(self) -> Decimal | None:
        session = self._overview.session
        new: Decimal | None = self.cleaned_data["max_cost"]
        cap = session.max_cost if new is None else new
        if self._overview.models and cap is not None and cap <= session.cap_to_exceed:
            raise forms.ValidationError(
                f"Set a cap above {dollars(session.cap_to_exceed)}, "
                "or the session would pause again at once."
            )
        return new

    def clean(self) -> None:
        if self._overview.session.batch:
            raise forms.ValidationError("No server plays this session. Use torbel run --resume.")


class InterventionForm(forms.Form):
    def __init__(self, kind: Kind, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        if amount := kind.quantity:
            self.fields["amount"] = forms.DecimalField(label=amount.label, initial=amount.usual)
        if kind.has_text:
            box = forms.Textarea({"rows": 4})
            self.fields["text"] = forms.CharField(label="Message", widget=box)


class AdjustmentForm(forms.Form):
    amount = forms.DecimalField(
        label="Amount to add, or with a minus to take off",
        max_digits=15,
        widget=forms.TextInput({"autocomplete": "off"}),
        error_messages={"invalid": "Enter an amount, such as 1.50 or -0.25."},
    )
    reason = forms.CharField(label="Reason, which the participant can read", max_length=300)


class ShareForm(forms.Form):
    username = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        to_field_name="username",
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}),
        error_messages={"invalid_choice": "No researcher has that username. Capitals count."},
    )
