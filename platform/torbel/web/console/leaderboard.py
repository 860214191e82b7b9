"""What a researcher may ask of the ratings, in the console and the API alike."""

from django import forms
from django.contrib.auth.models import User
from django.http import QueryDict

from torbel.analysis.ratings.board import BadChoice, Board
from torbel.storage.models import Session
from torbel.web.console.data import study_of

_SHARE = dict.fromkeys(("invalid", "min_value", "max_value"), "Give a share from 0 to 1.")


class BoardRequest(forms.Form):
    scope = forms.ChoiceField(
        choices=[(scope, scope) for scope in ("session", "study")],
        required=False,
        error_messages={"invalid_choice": "Choose session or study."},
    )
    game = forms.CharField(required=False)
    tolerate = forms.FloatField(required=False, min_value=0, max_value=1, error_messages=_SHARE)

    def __init__(self, user: User, session: Session, query: QueryDict) -> None:
        super().__init__(query)
        self._user, self._session, self._without = user, session, query.getlist("without")

    def board(self) -> Board | None:
        """None if the request has errors."""
        if not self.is_valid():
            return None
        given = self.cleaned_data
        whole = given["scope"] == "study"
        sessions = study_of(self._user, self._session) if whole else [self._session]
        try:
            return Board(sessions, given["game"] or None, self._without, given["tolerate"] or 0)
        except BadChoice as error:
            self.add_error(None, str(error))
            return None
