from django.urls import path

from torbel.web.console.views import preview, study_editor

urlpatterns = [
    path("make/", study_editor.games_page, name="games"),
    path("make/consent.md", study_editor.consent_file, name="consent"),
    path("make/<str:game>/", study_editor.make_page, name="make"),
    path("studies/<slug:id>/play/", preview.stored_preview, name="study_play"),
]
