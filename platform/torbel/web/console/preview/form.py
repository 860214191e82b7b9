from typing import Any

from django import forms
from django.http import QueryDict

from torbel.studies.design import Design
from torbel.studies.preview import able_bots

MOST_SEATS = 6


class PreviewForm(forms.Form):
    """Raises `GameError` if the design's games no longer load."""

    def __init__(self, design: Design, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        self._study = study = design.study
        most = min(MOST_SEATS, max(treatment.size for treatment in study.treatments))
        self.fields["treatment"] = forms.ChoiceField(
            choices=[(t.name, f"{t.name} ({t.size} in a society)") for t in study.treatments]
        )
        self.fields["seats"] = forms.TypedChoiceField(
            label="Seats for you", choices=[(n, n) for n in range(1, most + 1)], coerce=int
        )
        self.fields["bot"] = forms.ChoiceField(
            label="Bot in place of models and other people",
            choices=[(name, name) for name in able_bots(design)],
        )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "treatment" in given:
            size = self._study.treatment(given["treatment"]).size
            if given.get("seats", 0) > size:
                self.add_error("seats", f"This treatment has only {size}.")
        return given
